#include "recipes/load/run_lines.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "recipes/load/shell_line.h"

namespace bisect {
namespace {

using Substitutions = std::map<std::string, std::string>;

// Stands for the file's name until the line is split, so that the name is never read as shell text.
constexpr std::string_view name_mark = "{test-file}";

Substitutions lit_substitutions() {
  const std::string scratch(scratch_mark);
  return {{"%s", std::string(name_mark)},
          {"%S", scratch},
          {"%p", scratch},
          {"%t", scratch + "/tmp"},
          {"%T", scratch},
          {"%/s", std::string(name_mark)},
          {"%/S", scratch},
          {"%/t", scratch + "/tmp"},
          {"%basename_t", "tmp"},
          {"%{pathsep}", ":"},
          {"%%", "%"},
          {"%clang_cc1", "clang -cc1"},
          {"%clangxx", "clang++"},
          {"%clang", "clang"},
          {"%lli", "lli"},
          {"%llc_dwarf", "llc"},
          {"%python", "python3"},
          {"%ptxas", "ptxas"},
          {"%ptxas-verify", "ptxas -c -o /dev/null -"}};
}

// lit's `%if FEATURE %{ ... %} %else %{ ... %}`. A feature holds if it is "asserts" or an installed program.
std::string resolve_conditions(std::string line) {
  static const RE2 condition(R"(%if\s+(!?)([^%]+?)\s*%\{(.*?)%\}(?:\s*%else\s*%\{(.*?)%\})?)");
  std::string negated;
  std::string feature;
  std::string then;
  std::string otherwise;
  while (RE2::PartialMatch(line, condition, &negated, &feature, &then, &otherwise)) {
    const bool holds = feature == "asserts" || find_program(feature == "spirv-tools" ? "spirv-val" : feature);
    RE2::Replace(&line, condition, replace_all(holds == negated.empty() ? then : otherwise, "\\", "\\\\"));
  }
  return line;
}

std::string substitute(const std::string& line, const Substitutions& known) {
  static const RE2 looks_like_one(R"(^(%\{[\w-]+\}|%[A-Za-z]\w+))");
  std::string result;
  for (size_t i = 0; i < line.size();) {
    const std::pair<const std::string, std::string>* longest = nullptr;
    for (const auto& entry : known) {
      if (line.compare(i, entry.first.size(), entry.first) == 0) longest = &entry;
    }
    // Other percent signs are text, as in `grep %eax`; but no command starts with one.
    std::string unknown;
    if (longest == nullptr && RE2::PartialMatch(line.substr(i), looks_like_one, &unknown) &&
        (unknown[1] == '{' || trim(result).empty() || trim(result).ends_with('|'))) {
      throw UsageError("the substitution {} is not known. Write out what it stands for.", unknown);
    }
    result += longest == nullptr ? line.substr(i, 1) : longest->second;
    i += longest == nullptr ? 1 : longest->first.size();
  }
  return result;
}

void fill_in_name(Step& step, const std::string& name) {
  const std::string word = name.starts_with('-') ? "./" + name : name;
  if (std::string* text = shell_text_of(step)) *text = replace_all(*text, name_mark, shell_quote(word));
  for (auto& argument : step.argv) argument = replace_all(argument, name_mark, word);
  for (auto* file : {&step.input, &step.output, &step.errors}) *file = replace_all(*file, name_mark, word);
}

void read_directive(const std::string& keyword, const std::string& body, Substitutions& known,
                    std::vector<Step>& steps) {
  static const RE2 definition(R"((%\{[\w-]+\})\s*=\s*(.*))");
  if (keyword != "RUN") {
    std::string name;
    std::string value;
    if (RE2::FullMatch(body, definition, &name, &value)) known[name] = value;
    return;
  }
  std::string line = body;
  // Definitions may use each other, and are read when they are used.
  for (int depth = 0; depth < 4 && line.size() < 100000; ++depth) {
    for (const auto& [name, value] : known) {
      if (name.starts_with("%{")) line = replace_all(line, name, value);
    }
  }
  line = substitute(resolve_conditions(line), known);
  if (trim(line).empty()) return;
  for (auto& step : parse_shell_line(line)) {
    step.validator |= !steps.empty() && step.argv[0] == "FileCheck";
    steps.push_back(std::move(step));
  }
}

}  // namespace

std::vector<Step> parse_run_lines(const std::string& text, const std::string& name) {
  static const RE2 directive(R"((?:^|[^\w-])(RUN|(?:RE)?DEFINE):(.*))", RE2::Latin1);
  static const RE2 end_mark(R"(\W*END\.\s*)");
  static const RE2 comment_end(R"(\s*\*/$)");
  Substitutions known = lit_substitutions();
  std::vector<Step> steps;
  std::string pending;
  size_t number = 0;
  for (const auto line : lines_of(text)) {
    ++number;
    if (RE2::FullMatch(line, end_mark)) break;
    std::string keyword;
    std::string body;
    if (!RE2::PartialMatch(line, directive, &keyword, &body)) continue;
    body = trim(body);
    if (contains(line, "/*")) RE2::Replace(&body, comment_end, "");
    pending += body;
    if (pending.ends_with('\\')) {
      pending.back() = ' ';
      continue;
    }
    try {
      read_directive(keyword, std::exchange(pending, ""), known, steps);
    } catch (const UsageError& error) {
      throw UsageError("{}:{}: {}", name, number, error.what());
    }
  }
  if (!pending.empty())
    throw UsageError("{}: the last RUN: line ends with a backslash, but none follows it.", name);
  if (steps.empty()) {
    throw UsageError("{} has no RUN: lines. Add one, or give the command after --, as in: -- llc {}", name,
                     shell_quote(name));
  }
  for (auto& step : steps) fill_in_name(step, name);
  return steps;
}

}  // namespace bisect
