#include "recipes/draft/implied_options.h"

#include <re2/re2.h>

#include <array>

#include "recipes/draft/terminal.h"

namespace bisect {
namespace {

// The oldest that has all that the source uses and the prose asks for. Its draft's name is known to more
// releases.
std::string standard_for(const std::string& prose, const std::string& source) {
  static const std::vector<std::array<std::string, 3>> standards{
      {"2c", "26|2c", R"(\.\.\.\[|\btemplate for\b|\^\^|= *delete *\()"},
      {"2b", "23|2b",
       R"(\( *this +\w|\bif !? *consteval\b|\bstatic\b.*operator *(\(\)|\[\])|<(expected|print|mdspan)>)"},
      {"20", "20|2a",
       R"(\b(concept|requires|consteval|constinit|co_await|co_return|co_yield|char8_t)\b|(?m:^(export +module|import +[\w<]))|<=>|\] *<|< *auto\b|)"
       R"(\w\([^()]*\bauto\b[^()=:]*\)|decltype *\( *\[|<(concepts|ranges|span|coroutine|compare|bit|format)>|std::ranges)"}};
  for (const auto& [name, years, features] : standards) {
    // "C++23/26" names the first.
    if (RE2::PartialMatch(prose, RE2(R"((?i)\bc\+\+ ?()" + years + R"()\b)", RE2::Latin1)) ||
        RE2::PartialMatch(source, RE2(features, RE2::Latin1)))
      return "-std=c++" + name;
  }
  // It is the default since Clang 16 and GCC 11, so a report that names none mostly means it.
  return RE2::PartialMatch(prose, R"((?i)\bc\+\+ ?(98|03|11|14)\b)") ? "" : "-std=c++17";
}

bool is_driver(const Step& step) {
  return RE2::FullMatch(tool_meant_by(step.argv[0]), R"(clang(\+\+)?|(.*-)?g(cc|\+\+))") &&
         !has(step.argv, "-cc1");
}

}  // namespace

Words options_named_in(const std::string& prose, const std::string& source, bool is_cpp) {
  static const RE2 option(
      R"((?:^|[\s`"'(])(-(?:std=[\w+]+|O[0-3szg]|Ofast|[fm][a-z][\w=+,.-]*\w|W[a-z][\w=+-]+|-target=[\w-]+|g))\b)",
      RE2::Latin1);
  Words options;
  const auto add = [&](const std::string& found) {
    const auto is_rival = [&](const std::string& word) {
      return word == found ||
             (word.substr(0, 2) == found.substr(0, 2) && contains("-O -s", word.substr(0, 2)));
    };
    if (!found.empty() && found != "-O0" && std::none_of(options.begin(), options.end(), is_rival))
      options.push_back(found);
  };
  re2::StringPiece rest(prose);
  for (std::string found; RE2::FindAndConsume(&rest, option, &found);) add(found);
  if (is_cpp) add(standard_for(prose, source));
  return options;
}

void make_warning_an_error(const BugReport& report, Draft& draft) {
  static const RE2 quoted(R"(warning: .*\[-W([\w+-]+)=?\])", RE2::Latin1);
  static const RE2 in_title(R"(-W([a-z][\w+-]+))", RE2::Latin1);
  static const RE2 without_dash(R"(\bW((?:un|impl|cond|shadow|sign)\w*-[\w-]+))", RE2::Latin1);
  static const RE2 is_about_warning(R"((?i)warn|\bWun|-W[a-z]|false.positive|spurious|bogus)", RE2::Latin1);
  std::string all;
  for (const Passage& passage : report.passages) all += passage.text;
  // A missing warning cannot be told by an error, and the usual options are not the subject.
  static const RE2 is_missing(
      R"((?i)false.negative|missing|no warning|not? (warn|diagnos|emit)|n't (warn|diagnos|emit))",
      RE2::Latin1);
  const std::string subject = report.title.empty() ? all.substr(0, 300) : report.title;
  std::string name;
  if (draft.steps.size() != 1 || !is_driver(draft.steps[0]) || shows_crash(all) ||
      !RE2::PartialMatch(subject, is_about_warning) || RE2::PartialMatch(subject, is_missing))
    return;
  if (!RE2::PartialMatch(subject, in_title, &name)) RE2::PartialMatch(subject, without_dash, &name);
  if (has(Words{"all", "extra", "error", "everything"}, name)) name.clear();
  if (name.empty()) RE2::PartialMatch(all, quoted, &name);
  const Words options = name.empty() ? Words{"-Wall", "-Wextra", "-Werror"} : Words{"-Werror=" + name};
  append(draft.steps[0].argv, options);
  draft.doubts.push_back(shell_join(options) + " was added, so that the warning is a failure.");
}

void allow_old_c(Draft& draft) {
  static const RE2 lacks_type(R"((?m)^((static|volatile|const) +)?\**[a-z]\w{0,3}(\[\w*\])* *[,;=(])",
                              RE2::Latin1);
  for (Step& step : draft.steps) {
    const auto is_old = [&](const std::string& word) {
      return word.ends_with(".c") && draft.files.contains(word) &&
             RE2::PartialMatch(draft.files.at(word), lacks_type);
    };
    if (draft.steps.size() > 1 && is_driver(step) && std::any_of(step.argv.begin(), step.argv.end(), is_old))
      append(step.argv, {"-Wno-implicit-int", "-Wno-implicit-function-declaration", "-Wno-int-conversion"});
  }
}

void compile_only_if_no_program(Draft& draft) {
  static const RE2 says_what_to_make(
      R"(-([cSEr]|fsyntax-only|shared|fuse-ld=.*|flto.*|Wl,.*|nostdlib|-analyze|-precompile))");
  if (draft.steps.size() != 1 || draft.files.size() != 1 || !is_driver(draft.steps[0])) return;
  Words& argv = draft.steps[0].argv;
  if (!contains(draft.files.begin()->second, "main") &&
      std::none_of(argv.begin(), argv.end(),
                   [](auto& word) { return RE2::FullMatch(word, says_what_to_make); }))
    argv.emplace_back("-c");
}

}  // namespace bisect
