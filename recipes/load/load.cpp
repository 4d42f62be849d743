#include "recipes/load/load.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "bisect/base/secrets.h"
#include "bisect/sandbox/sandbox.h"
#include "recipes/lit/ask_lit.h"
#include "recipes/load/missing_input.h"
#include "recipes/load/recipe_file.h"
#include "recipes/run/metrics.h"
#include "recipes/shell/reproducer_line.h"
#include "recipes/shell/run_lines.h"
#include "recipes/shell/shell_line.h"

namespace bisect {
namespace {

bool is_toml(const fs::path& path) { return lower_case(path.extension().string()) == ".toml"; }

std::vector<Step> steps_of_command(Words command) {
  // The line may have been pasted from a stack dump.
  static const RE2 dump_prefix(R"(^\s*(0\.\s+)?Program arguments:\s*)");
  if (command.size() == 1) {
    command[0] = as_typed(command[0]);
    RE2::Replace(command.data(), dump_prefix, "");
  }
  if (const auto at = std::find(command.begin(), command.end(), "arguments:");
      at - command.begin() <= 2 && at != command.end()) {
    command.erase(command.begin(), at + 1);
  }
  if (command.empty() || command[0].empty()) throw UsageError("the command after -- is empty.");
  return parse_words(command);
}

// A name after -o is no input, and neither is a `-` there.
Words operands_of(const Words& command) {
  static const RE2 names_output(R"(--?(o|output|out)|[12&]?>>?)");
  Words operands;
  for (size_t i = 1; i < command.size(); ++i) {
    if (!RE2::FullMatch(command[i - 1], names_output)) operands.push_back(command[i]);
  }
  return operands;
}

// bisect may have inherited its own input from a script round it, so a step that has files does without.
bool awaits_input(Step first) {
  if (!first.input.empty()) return false;
  const std::string* text = shell_text_of(first);
  Words operands;
  for (const Words& command : text != nullptr ? commands_in(*text) : std::vector<Words>{first.argv})
    append(operands, operands_of(command));
  if (text != nullptr && (has(operands, "<") || has(operands, "<<"))) return false;
  if (has(operands, "-") || has(operands, "/dev/stdin")) return true;
  return std::ranges::none_of(operands, [](const std::string& word) {
    return word.starts_with('@') || is_file(word) || (!word.starts_with('-') && is_compiler_input(word));
  });
}

// Compiler Explorer calls its input <source>.
Words with_explorers_input(Words command, const fs::path& folder) {
  const auto has_mark = [](const std::string& word) {
    return word == "<source>" || word.ends_with(" <source>") || contains(word, " <source> ");
  };
  if (std::ranges::none_of(command, has_mark)) return command;
  Words inputs;
  for (const auto& file : list_folder(folder / ".")) {
    if (is_file(file) && is_compiler_input(file)) inputs.push_back(file.filename());
  }
  if (inputs.size() != 1)
    throw UsageError("put your file's name in place of <source>. This folder has {}.",
                     counted(inputs.size(), "source file"));
  for (auto& word : command)
    word = replace_all(word, "<source>", command.size() == 1 ? shell_quote(inputs[0]) : inputs[0]);
  return command;
}

RecipeFile from_command(const RecipeSource& source) {
  std::vector<Step> steps = steps_of_command(with_explorers_input(source.command, source.folder));
  if (!source.standard_input.empty() && awaits_input(steps[0])) steps[0].input = source.standard_input;
  // A secret that is cut in half could not be found any more.
  return {{.name = shorten(masked(steps_text(steps)), 100), .cells = {{.steps = steps}}}, {}};
}

// Returns why lit could not do it, or "".
std::string expand_with_lit(RecipeSpec& spec, const fs::path& path, const std::string& text) {
  const LitAnswer answer = ask_lit(path, text, {});
  if (!answer.trouble.empty()) return answer.trouble;
  try {
    spec.cells = {{.steps = parse_expanded_lines(answer.lines, spec.name)}};
  } catch (const UsageError& error) {
    throw UsageError("{}: {}", spec.name, error.what());
  }
  // Every line may stand under a condition that does not hold.
  if (spec.cells[0].steps.empty()) spec.cells[0].steps = {{.argv = {"true"}}};
  spec.test = {spec.name, lit_suite_of(path.parent_path()).has_value(), answer.lines,
               spec.cells[0].steps.size()};
  return "";
}

// lit expands the lines if the test lies in a suite, or needs more than the everyday substitutions.
RecipeSpec read_test_file(const fs::path& path) {
  static const RE2 condition(R"((?m)(^|[^\w-])(REQUIRES|UNSUPPORTED):)", RE2::Latin1);
  RecipeSpec spec{.name = path.filename()};
  std::string trouble;
  if (lit_suite_of(path.parent_path())) {
    // A suite's test may hold a strange byte on purpose.
    const std::string raw = read_input(path);
    const bool was_resaved = raw.starts_with("\xEF\xBB\xBF") && path.extension() == ".ll";
    const std::string& text = spec.inputs[spec.name] = was_resaved ? as_typed(raw) : raw;
    trouble = expand_with_lit(spec, path, text);
    if (trouble.empty()) return spec;
    spec.inputs.clear();
  }
  const std::string text = read_test_text(path);
  try {
    spec.cells = {{.steps = parse_run_lines(text, spec.name)}};
    if (RE2::PartialMatch(text, condition)) spec.test.name = spec.name;
  } catch (const UsageError& error) {
    if (!contains(error.what(), "the substitution")) throw;
    if (trouble.empty()) trouble = expand_with_lit(spec, path, text);
    if (!trouble.empty())
      throw UsageError("{} lit may know it, but could not be asked: {}.", error.what(), trouble);
  }
  return spec;
}

RecipeFile from_test(const fs::path& path) {
  return {read_test_file(fs::weakly_canonical(fs::absolute(path).parent_path()) / path.filename()),
          {path.filename()}};
}

RecipeSpec from_script(const std::string& script) {
  if (!is_file(script)) {
    throw UsageError("--script {}: there is no such file.{}", script,
                     contains(script, " ") ? " A script takes no arguments here; call it from another." : "");
  }
  if (!is_executable(script))
    throw UsageError("--script {0}: it is not executable. Run: chmod +x {0}", shell_quote(script));
  const std::string text = read_file(script);
  const std::string first_line = text.substr(0, text.find('\n'));
  if (text.starts_with("\xEF\xBB\xBF") ||
      (first_line.ends_with('\r') && first_line.find('\0') == std::string::npos)) {
    throw UsageError(
        "--script {0}: it has Windows line ends or a byte-order mark, so it cannot run. Run: dos2unix {0}",
        shell_quote(script));
  }
  RecipeSpec spec{.name = fs::path(script).filename(), .script = fs::absolute(script).lexically_normal()};
  inspect_script(spec);
  return spec;
}

// Any step may be the one that is meant to fail, so they all become one line.
void turn_verdict_round(RecipeSpec& spec) {
  CellSpec& cell = spec.cells.at(0);
  cell.steps = parse_shell_line(
      fmt::format("if ( {} ); then echo 'it passes, but is expected to fail' >&2; exit 1; fi",
                  reproducer_line(spec, cell, {})));
  spec.test.lines.clear();
}

RecipeSpec finish(RecipeFile file, const fs::path& base, const RecipeSource& source,
                  const InCheckout& in_checkout) {
  if (source.must_fail) turn_verdict_round(file.spec);
  for (auto& cell : file.spec.cells) {
    if (source.validate.empty()) break;
    add_validator(cell, parse_shell_line(as_typed(source.validate)));
  }
  for (const auto& name : source.writable) file.spec.writable.push_back(writable_folder(name));
  gather_inputs(file.spec, base, file.inputs, in_checkout);
  return std::move(file.spec);
}

// A step that is sent to another machine takes its whole folder along, so that holds only the inputs.
RecipeSpec finish_in_folder(RecipeFile file, const fs::path& base, const RecipeSource& source,
                            const InCheckout& in_checkout) {
  if (source.run_via.empty()) file.spec.folder = fs::canonical(base);
  return finish(std::move(file), base, source, in_checkout);
}

RecipeSpec from_library(const RecipeSource& source) {
  const ScratchFolder unpacked(fs::temp_directory_path());
  for (const auto& [name, content] : library_files()) {
    if (name.starts_with(source.recipe + "/")) write_file(unpacked.path() / name, content);
  }
  const fs::path folder = unpacked.path() / source.recipe;
  return finish(read_recipe_file(folder / "recipe.toml", source.settings), folder, source, nullptr);
}

RecipeSpec from_source(const RecipeSource& source, const InCheckout& in_checkout) {
  const std::array given{!source.recipe.empty(), !source.command.empty(), !source.script.empty()};
  if (const auto count = std::count(given.begin(), given.end(), true); count != 1) {
    throw UsageError("{} Give one of: a recipe or test file, -- COMMAND, or --script FILE.",
                     count == 0 ? "there is nothing to run." : "there is more than one thing to run.");
  }
  if (!source.script.empty()) {
    if (!source.validate.empty())
      throw UsageError("--validate does not go with --script. Put the check into the script.");
    return from_script(source.folder / source.script);
  }
  if (!source.command.empty())
    return finish_in_folder(from_command(source), fs::absolute(source.folder / "."), source, in_checkout);

  const fs::path named = source.folder / source.recipe;
  const fs::path path = is_folder(named) ? named / "recipe.toml" : named;
  if (is_file(path)) {
    return finish_in_folder(is_toml(path) ? read_recipe_file(path, source.settings) : from_test(path),
                            fs::absolute(path).parent_path(), source, in_checkout);
  }
  if (has(library_names(), source.recipe)) return from_library(source);
  if (is_folder(named)) throw UsageError("the folder {} has no recipe.toml.", source.recipe);
  throw UsageError(
      "'{}' is neither a file nor a shipped recipe.{} A command goes after --; `bisect recipe list` shows "
      "the recipes.",
      source.recipe, suggestion(source.recipe, library_names()));
}

}  // namespace

Words library_names() {
  Words names;
  for (const auto& [name, content] : library_files()) {
    if (name.ends_with("/recipe.toml")) names.push_back(fs::path(name).parent_path());
  }
  return names;
}

bool awaits_input(const Words& command) {
  return awaits_input(steps_of_command(with_explorers_input(command, "."))[0]);
}

bool compares_output(const RecipeSpec& spec) { return !spec.cells.empty() && spec.cells[0].compares_output; }

RecipeSpec load_recipe(const RecipeSource& source, const InCheckout& in_checkout) {
  RecipeSpec spec = from_source(source, in_checkout);
  if (!source.settings.empty() &&
      (source.recipe.empty() || (is_file(source.folder / source.recipe) && !is_toml(source.recipe))))
    throw UsageError("only a recipe.toml has parameters to set.");
  if (!source.metric.empty()) check_metric_name(source.metric);
  spec.metric = source.metric;
  if (source.compares_output || compares_output(spec)) {
    if (spec.cells.size() != 1 || spec.cells[0].checks_output || !spec.metric.empty())
      throw UsageError(
          "comparing the output does not go with a script, a matrix, an expected output or a metric.");
    spec.cells[0].compares_output = true;
  }
  spec.run_via = shell_split(source.run_via);
  if (!spec.run_via.empty()) {
    const auto program = find_program(spec.run_via[0]);
    if (!program) throw UsageError("--run-via: there is no program '{}'.", spec.run_via[0]);
    spec.run_via[0] = fs::absolute(*program);
  }
  return spec;
}

}  // namespace bisect
