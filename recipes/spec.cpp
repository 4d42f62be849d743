#include "recipes/spec.h"

#include <fmt/format.h>
#include <re2/re2.h>

namespace bisect {
namespace {

// After a `cd`, the folder that the steps began in needs a name.
std::string typed_word(const std::string& word, bool changes_folder) {
  std::string text = replace_all(word, tools_mark, "");
  if (!changes_folder) text = replace_all(text, scratch_mark, ".");
  text = shell_quote(text);
  if (!text.starts_with('\'') || text == "''") return text;
  text = replace_all(text, scratch_mark, R"('"$here"')");
  text = replace_all(text, builtin_headers_mark, R"x('"$(clang -print-file-name=include)"')x");
  if (text.starts_with("''\"")) text.erase(0, 2);
  if (text.ends_with("\"''")) text.resize(text.size() - 2);
  return text;
}

}  // namespace

std::vector<Step> all_steps(const RecipeSpec& spec) {
  std::vector<Step> steps = spec.setup;
  for (const auto& cell : spec.cells) steps.insert(steps.end(), cell.steps.begin(), cell.steps.end());
  return steps;
}

std::vector<Words> all_commands(const RecipeSpec& spec) {
  std::vector<Words> commands = spec.inner_commands;
  for (auto& step : all_steps(spec)) {
    Words& words = commands.emplace_back(std::move(step.argv));
    for (const auto& file : {step.input, step.output, step.errors})
      words.push_back(file.starts_with(scratch_mark) ? fs::path(file) : fs::path(step.folder) / file);
  }
  return commands;
}

std::set<std::string> output_folders(const RecipeSpec& spec) {
  const auto is_mkdir = [](const Words& command) { return command[0] == "mkdir"; };
  // A suite's test may count on a folder being absent.
  if (spec.test.is_in_suite || std::ranges::any_of(all_commands(spec), is_mkdir)) return {};
  std::set<std::string> folders;
  for (const auto& name : spec.outputs) {
    if (contains(name, "$") || name.starts_with('{') || name.starts_with('/') || name.ends_with('/'))
      continue;
    if (contains(name, "/")) folders.insert(fs::path(name).parent_path());
  }
  return folders;
}

std::string* shell_text_of(Step& step) {
  if (!has(Words{"sh", "bash", "dash", "zsh"}, fs::path(step.argv[0]).filename().string())) return nullptr;
  for (size_t i = 1; i + 1 < step.argv.size(); ++i) {
    if (RE2::FullMatch(step.argv[i], "-[a-z]*c")) return &step.argv[i + 1];
  }
  return nullptr;
}

bool is_standard_output(const std::string& file) {
  return has(Words{"-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"}, file);
}

std::string steps_text(const std::vector<Step>& steps) {
  const bool moves = std::any_of(steps.begin(), steps.end(), [](auto& step) { return !step.folder.empty(); });
  const auto typed = [&](const std::string& word) { return typed_word(word, moves); };
  std::string text = moves ? "here=$PWD" : "";
  std::string folder;
  for (const auto& step : steps) {
    if (std::exchange(folder, step.folder) != step.folder) {
      const bool is_relative = !folder.starts_with(scratch_mark) && !folder.starts_with('/');
      text += " && cd " + typed(is_relative ? fmt::format("{}/{}", scratch_mark, folder) : folder);
    }
    if (!text.empty()) text += step.piped ? " | " : " && ";
    for (const auto& [name, value] : step.environment) text += fmt::format("{}={} ", name, typed(value));
    if (step.expect != Expect::success) text += step.expect == Expect::crash ? "not --crash " : "not ";
    for (const auto& word : step.argv) text += (&word == step.argv.data() ? "" : " ") + typed(word);
    if (!step.input.empty()) text += " < " + typed(step.input);
    if (!step.output.empty()) text += (step.append ? " >> " : " > ") + typed(step.output);
    if (!step.errors.empty()) text += " 2> " + typed(step.errors);
    if (step.merge_errors) text += " 2>&1";
  }
  return text;
}

}  // namespace bisect
