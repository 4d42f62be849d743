#include "recipes/shell/run_lines.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "recipes/lit/ask_lit.h"
#include "recipes/shell/shell_line.h"

namespace bisect {
namespace {

using Substitutions = std::map<std::string, std::string>;

Substitutions lit_substitutions() {
  const std::string folder(scratch_mark);
  const std::string name(test_name_mark);
  return {
      {"%s", folder + "/" + name},
      {"%S", folder},
      {"%p", folder},
      {"%t", folder + "/" + name + ".tmp"},
      {"%T", folder},
      {"%/s", folder + "/" + name},
      {"%/S", folder},
      {"%/p", folder},
      {"%/t", folder + "/" + name + ".tmp"},
      {"%/T", folder},
      {"%basename_t", name},
      {"%{pathsep}", ":"},
      {"%%", std::string(literal_percent)},
      {"%clang_cc1", fmt::format("clang -cc1 -internal-isystem {} -nostdsysteminc", builtin_headers_mark)},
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

[[noreturn]] void refuse_substitution(const std::string& name) {
  throw UsageError("the substitution {} is not known. Write out what it stands for.", name);
}

std::string substitute(const std::string& line, const Substitutions& known) {
  // %t2 and %tout are %t with an ending, but %target_triple and %std_cxx11- are names of their own.
  static const RE2 longer_name(R"(^(%(?:t[a-z]+_|[sSp][A-Za-z_]|clang\w|ll\w\w)\w*))", RE2::Latin1);
  std::string result;
  for (size_t i = 0; i < line.size();) {
    const std::pair<const std::string, std::string>* longest = nullptr;
    for (const auto& entry : known) {
      if (line.compare(i, entry.first.size(), entry.first) == 0) longest = &entry;
    }
    if (std::string name; longest != nullptr && RE2::PartialMatch(line.substr(i, 100), longer_name, &name) &&
                          name.size() > longest->first.size())
      refuse_substitution(name);
    result += longest == nullptr ? line.substr(i, 1) : longest->second;
    i += longest == nullptr ? 1 : longest->first.size();
  }
  return result;
}

// Other percent signs are text, as in `grep %eax` or `-o %m.profraw`.
void refuse_what_is_left(const std::string& line) {
  static const RE2 braced(R"((%\{[\w/:-]+\}|%\{[\w/-]+:))", RE2::Latin1);
  static const RE2 as_program(R"(^(%[A-Za-z][\w-]*))", RE2::Latin1);
  static const RE2 as_argument(R"((?:^|=)(%[A-Za-z][\w-]{3,}))", RE2::Latin1);
  static const Words text_tools =
      split("FileCheck grep egrep fgrep sed awk echo printf tr date stat find", ' ');
  std::string name;
  if (RE2::PartialMatch(line, braced, &name)) refuse_substitution(name);
  for (const Words& command : commands_in(line)) {
    for (const auto& word : command) {
      if (has(text_tools, fs::path(word).filename().string())) break;
      const bool is_program = &word == command.data() || command[0] == "not";
      if (RE2::PartialMatch(word, is_program ? as_program : as_argument, &name)) refuse_substitution(name);
    }
  }
}

void fill_in_name(Step& step, const std::string& name) {
  if (std::string* text = shell_text_of(step))
    *text = put_into_shell_text(*text, test_name_mark, shell_quote(name));
  for (auto& argument : step.argv) argument = replace_all(argument, test_name_mark, name);
  for (auto& [variable, value] : step.environment) value = replace_all(value, test_name_mark, name);
  for (auto* file : {&step.input, &step.output, &step.errors, &step.folder})
    *file = replace_all(*file, test_name_mark, name);
}

void read_directive(const std::string& keyword, const std::string& body, Substitutions& known, Words& lines) {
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
  // A mistake is found here, where its line number is known.
  refuse_what_is_left(line);
  parse_lines_of_one_shell({line});
  lines.push_back(line);
}

}  // namespace

std::vector<Step> parse_expanded_lines(Words lines, const std::string& name) {
  for (auto& line : lines) {
    refuse_what_is_left(line);
    line = replace_all(line, literal_percent, "%");
  }
  std::vector<Step> steps = parse_lines_of_one_shell(lines);
  for (auto& step : steps) fill_in_name(step, name);
  return steps;
}

std::vector<Step> parse_run_lines(const std::string& text, const std::string& name) {
  static const RE2 directive(R"((?:^|[^\w-])(RUN|(?:RE)?DEFINE):(.*))", RE2::Latin1);
  static const RE2 end_mark(R"(\W*END\.\s*)");
  static const RE2 comment_end(R"(\s*\*/$)");
  Substitutions known = lit_substitutions();
  Words lines;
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
      read_directive(keyword, std::exchange(pending, ""), known, lines);
    } catch (const UsageError& error) {
      throw UsageError("{}:{}: {}", name, number, error.what());
    }
  }
  if (!pending.empty())
    throw UsageError("{}: the last RUN: line ends with a backslash, but none follows it.", name);
  std::vector<Step> steps = parse_expanded_lines(lines, name);
  if (steps.empty()) {
    throw UsageError("{} has no RUN: lines. Add one, or give the command after --, as in: -- llc {}", name,
                     shell_quote(name));
  }
  return steps;
}

}  // namespace bisect
