// The input and the command in an issue's Markdown.
#include <re2/re2.h>

#include "bisect/base/error.h"
#include "recipes/draft/draft.h"
#include "recipes/explain/variants.h"
#include "recipes/load/inputs.h"
#include "recipes/load/run_lines.h"
#include "recipes/load/shell_line.h"

namespace bisect {
namespace {

struct Block {
  std::string language;
  std::string text;
  std::string lead_in;  // the last line of prose before it
};

struct Issue {
  std::string title;
  std::vector<Block> blocks;
  Words lines;  // all of them, unquoted
};

Issue read_issue(const std::string& markdown) {
  static const RE2 opening(R"(((?: {0,3}> ?)*)( *)(`{3,}|~{3,})\s*([^`\s]*)[^`]*)", RE2::Latin1);
  Issue issue;
  std::string fence;
  std::string prefix;
  std::string prose;
  for (auto line : lines_of(markdown)) {
    std::string quote;
    std::string indent;
    std::string language;
    if (fence.empty() && RE2::FullMatch(line, opening, &quote, &indent, &fence, &language)) {
      prefix = quote + indent;
      issue.blocks.push_back({lower_case(language), "", std::exchange(prose, "")});
      continue;
    }
    if (fence.empty()) {
      if (!trim(line).empty()) prose = line;
      if (issue.title.empty() && line.starts_with("# ")) issue.title = trim(line.substr(2));
    } else {
      line.remove_prefix(std::mismatch(prefix.begin(), prefix.end(), line.begin(), line.end()).first -
                         prefix.begin());
      if (trim(line).starts_with(fence) && trim(line).find_first_not_of(fence[0]) == std::string_view::npos) {
        fence.clear();
        continue;
      }
      issue.blocks.back().text.append(line) += '\n';
    }
    issue.lines.emplace_back(line);
  }
  return issue;
}

// The suffix for a block that is a compiler's input, or "".
std::string source_suffix(const Block& block) {
  static const RE2 output(
      R"((?m)^(Stack dump:|PLEASE submit|\s*#\d+ 0x|0\.\s+Program arguments|LLVM ERROR|\$ )|Assertion .* failed)",
      RE2::Latin1);
  static const RE2 machine_ir(R"((?m)^body:\s+\|)", RE2::Latin1);
  static const RE2 ir(R"((?m)^\s*(define [^\n]*@|target (triple|datalayout) =))", RE2::Latin1);
  static const RE2 c_like(R"((?m)^\s*#include|\)\s*\{|;\s*$)", RE2::Latin1);
  static const std::map<std::string, std::string> suffixes{
      {"c", ".c"},     {"cpp", ".cpp"},   {"c++", ".cpp"},   {"cuda", ".cu"},
      {"hip", ".hip"}, {"opencl", ".cl"}, {"mlir", ".mlir"}, {"hlsl", ".hlsl"}};
  if (RE2::PartialMatch(block.text, output)) return "";
  if (RE2::PartialMatch(block.text, machine_ir)) return ".mir";
  if (RE2::PartialMatch(block.text, ir)) return ".ll";
  if (suffixes.contains(block.language)) return suffixes.at(block.language);
  return block.language.empty() && RE2::PartialMatch(block.text, c_like) ? ".cpp" : "";
}

// A stack dump joins its words with blanks and quotes nothing, so `default<O2>` is no redirection there.
std::vector<Step> steps_in(const Issue& issue) {
  static const RE2 dumped(R"(Program arguments:\s*(.*?)[\s`]*$)", RE2::Latin1);
  static const RE2 typed(
      R"((?:^\s*(?:[$%>] )?|`)((?:\S*/)?(?:llc|opt|clang|clang\+\+|lli|llvm-mc)(?:-\d+)? +[^`]*\.(?:ll|mir|bc|c|cc|cpp|cu|cl)\b[^`]*))",
      RE2::Latin1);
  std::string command;
  for (const auto& line : issue.lines) {
    if (!RE2::PartialMatch(line, dumped, &command)) continue;
    if (command.substr(0, command.find(' ')).ends_with(".exe")) command = replace_all(command, "\\", "/");
    if (const Words words = shell_split(command); !words.empty()) return {{.argv = words}};
  }
  for (const auto& line : issue.lines) {
    if (RE2::PartialMatch(line, typed, &command)) return parse_shell_line(command);
  }
  return {};
}

bool suits(const std::string& suffix, const std::string& name) {
  const auto family = [](const std::string& extension) -> std::string {
    return has(Words{".ll", ".bc"}, extension) ? "ir" : extension == ".mir" ? "mir" : "source";
  };
  return name.starts_with('<') || family(suffix) == family(fs::path(name).extension());
}

// The block that is introduced by the file's name, or else the first of its kind.
void add_input(Draft& draft, std::vector<Block>& blocks, const std::string& name, const fs::path& markdown) {
  const auto fits = [&](const Block& block) {
    return !source_suffix(block).empty() && suits(source_suffix(block), name);
  };
  auto block = std::find_if(blocks.begin(), blocks.end(),
                            [&](auto& other) { return fits(other) && contains(other.lead_in, name); });
  if (block == blocks.end() && std::count_if(blocks.begin(), blocks.end(), fits) > 1)
    draft.doubts.emplace_back("Several blocks could be the input; the first was taken.");
  if (block == blocks.end()) block = std::find_if(blocks.begin(), blocks.end(), fits);
  if (block == blocks.end()) {
    throw UsageError(
        "{} has no fenced block that could be {}. If it is an attachment, save it and give the command: "
        "bisect recipe new NAME -- COMMAND",
        markdown.string(), name);
  }
  const std::string saved = name.starts_with('<')   ? "input" + source_suffix(*block)
                            : name.ends_with(".bc") ? fs::path(name).stem().string() + ".ll"
                                                    : name;
  for (Step& step : draft.steps) std::replace(step.argv.begin(), step.argv.end(), name, saved);
  for (Step& step : draft.steps) step.input = step.input == name ? saved : step.input;
  draft.files[saved] = block->text;
  blocks.erase(block);
}

}  // namespace

Draft draft_from_issue(const fs::path& markdown) {
  Issue issue = read_issue(read_as_typed(markdown));
  Draft draft{.description = printable(issue.title)};
  for (const Block& block : issue.blocks) {
    if (source_suffix(block).empty() || !RE2::PartialMatch(block.text, R"((?m)^\W*RUN:)")) continue;
    const std::string name = "input" + source_suffix(block);
    const RecipeSpec test{.cells = {{.steps = parse_run_lines(block.text, name)}}};
    draft.steps = with_crashes_unexpected(test).value_or(test).cells[0].steps;
    draft.files[name] = block.text;
    remove_reporters_paths(draft);
    return draft;
  }
  draft.steps = steps_in(issue);
  if (draft.steps.empty())
    throw UsageError("{} has no `Program arguments:` line, RUN: line or compiler command.",
                     markdown.string());
  Words inputs = remove_reporters_paths(draft);
  if (inputs.empty() && shell_text_of(draft.steps[0]) == nullptr) inputs = {draft.steps[0].input = "<stdin>"};
  std::set<std::string> known;
  for (const Step& step : draft.steps) {
    const auto flag = std::find(step.argv.begin(), step.argv.end() - 1, "-o");
    known.insert(flag == step.argv.end() - 1 ? step.output : flag[1]);
  }
  for (const auto& name : inputs) {
    if (known.insert(name).second) add_input(draft, issue.blocks, name, markdown);
  }
  return draft;
}

}  // namespace bisect
