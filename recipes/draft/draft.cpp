#include "recipes/draft/draft.h"

#include <fmt/ranges.h>
#include <re2/re2.h>
#include <toml++/toml.h>

#include <sstream>

#include "bisect/base/error.h"
#include "bisect/model/toolchain.h"
#include "recipes/draft/clang_arguments.h"
#include "recipes/draft/terminal.h"
#include "recipes/load/load.h"

namespace bisect {
namespace {

std::string toml_text(const std::string& text) {
  if (!RE2::FullMatch(text, "(?s).*"))
    throw UsageError("a recipe.toml cannot hold '{}', which is not UTF-8.", text);
  std::ostringstream out;
  out << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return out.str();
}

std::string comment(const std::string& text) { return "# " + replace_all(printable(text), "\n", " ") + "\n"; }

bool is_elsewhere(const std::string& path) {
  static const RE2 foreign(R"(^(/|~|\.\./|[A-Za-z]:[\\/]))");
  return RE2::PartialMatch(path, foreign) && path != "/dev/null";
}

std::string last_part(const std::string& path) { return path.substr(path.find_last_of("/\\") + 1); }

// Returns the inputs that the step names.
Words localise(Step& step, Words& doubts) {
  // These only tell Clang where the reporter's files were.
  static const RE2 takes_folder(
      R"(-(I|L|B|isystem|iquote|isysroot|internal-isystem|internal-externc-isystem|resource-dir|)"
      R"(dumpdir|-sysroot|-gcc-toolchain|MF|MT|dependency-file|fdebug-compilation-dir))");
  static const RE2 attached(R"((-[ILB]|-isystem|--?[\w-]+=)(.+))");
  static const RE2 placeholder(R"((-[\w-]+=)?<[^<>]+>.*)");
  const std::string tool = undecorated_tool_name(step.argv[0]);
  Words kept{tool};
  if (tool.empty()) kept[0] = step.argv[0].starts_with("./") ? step.argv[0] : last_part(step.argv[0]);
  Words inputs;
  for (size_t i = 1; i < step.argv.size(); ++i) {
    const std::string& word = step.argv[i];
    const std::string next = i + 1 < step.argv.size() ? step.argv[i + 1] : "";
    std::string flag;
    std::string value;
    const bool is_windows_option = tool == "clang-cl" && RE2::FullMatch(word, "/[^/]+");
    // An emulator needs the folder of its target's libraries.
    const bool is_installed = tool.empty() && (word.starts_with("/usr/") || next.starts_with("/usr/"));
    if (contains(word, scratch_mark) || is_windows_option || is_installed) {
      kept.push_back(word);
    } else if ((word == "-MF" || word == "-MT") && contains(next, "/") && !contains(next, scratch_mark)) {
      ++i;  // a build system's, for a folder that is not there
    } else if (kept.back() == "-o" && word.ends_with(".o")) {
      kept.push_back(last_part(word));
    } else if (RE2::FullMatch(word, takes_folder) && is_elsewhere(next)) {
      doubts.push_back(fmt::format("{} and its folder were left out.", step.argv[i++]));
    } else if (RE2::FullMatch(word, attached, &flag, &value) && is_elsewhere(value)) {
      if (has(Words{"-mllvm", "-Xclang"}, kept.back())) kept.pop_back();
      if (flag == "-o=") {
        kept.push_back(flag + last_part(value));
      } else if (!contains(flag, "-dir=")) {
        doubts.push_back(fmt::format("{} and its path were left out.", flag));
      }
    } else if (is_input_name(word) && kept.back() != "-o" && kept.back() != "-main-file-name") {
      inputs.push_back(kept.emplace_back(last_part(word)));
    } else if (RE2::FullMatch(word, placeholder)) {
      doubts.push_back(
          fmt::format("Missing: {} is the reporter's placeholder. Fill it in.", kept.emplace_back(word)));
    } else {
      kept.push_back(is_elsewhere(word) ? last_part(word) : word);
    }
  }
  step.argv = kept;
  if (!step.input.empty() && !contains(step.input, scratch_mark))
    inputs.push_back(step.input = last_part(step.input));
  for (std::string* file : {&step.output, &step.errors}) {
    if (is_elsewhere(*file)) *file = last_part(*file);
  }
  return inputs;
}

}  // namespace

Words remove_reporters_paths(Draft& draft) {
  Words inputs;
  for (Step& step : draft.steps) {
    if (shell_text_of(step) == nullptr) {
      append(inputs, localise(step, draft.doubts));
    } else {
      draft.doubts.emplace_back("A step is shell text, which was kept as it is. Read it before you run it.");
    }
  }
  return inputs;
}

void remove_debug_options(Draft& draft) {
  static const RE2 option(R"(--?debug(-only(=.*)?)?)");
  for (Step& step : draft.steps) {
    const bool is_read = &step != &draft.steps.back() && (step.merge_errors || !step.errors.empty());
    const bool is_llvms = RE2::FullMatch(step.argv[0], "ll[ci]|(.*-)?opt|llvm-mca?|mlir-.*");
    Words& argv = step.argv;
    for (auto word = argv.begin() + 1; word != argv.end(); ++word) {
      const bool is_handed_on = word[-1] == "-mllvm";
      if (!RE2::FullMatch(*word, option) || !(is_llvms || is_handed_on)) continue;
      if (is_read) {
        draft.doubts.push_back(*word +
                               " needs a build with assertions, which releases seldom are. Give --repo.");
        continue;
      }
      draft.doubts.push_back(
          *word + " was left out, because it only prints, and only builds with assertions know it.");
      const auto first = is_handed_on ? word - 1 : word;
      const std::ptrdiff_t length = (word + 1 - first) * (word->ends_with("-only") ? 2 : 1);
      word = argv.erase(first, first + std::min(length, argv.end() - first)) - 1;
    }
  }
}

Draft draft_from_command(const Words& command, const fs::path& standard_input) {
  const RecipeSpec spec = load_recipe({.command = command, .standard_input = standard_input});
  Draft draft{.steps = spec.cells.at(0).steps, .files = spec.inputs};
  for (Step& step : draft.steps) {
    if (contains(step.argv[0], "bin/")) step.argv[0] = bare_tool_name(step.argv[0]);
  }
  for (const auto& file : spec.outside_files) {
    if (contains(steps_text(draft.steps), file)) draft.doubts.push_back(file + " stays outside the recipe.");
  }
  return draft;
}

Draft draft_from_crash_script(const fs::path& script) {
  Draft draft{.description = "the Clang crash in " + script.filename().string()};
  const std::string text = read_as_typed(script);
  constexpr std::string_view driver_mark = "# Driver args:";
  Words driver;
  for (const auto line : lines_of(text)) {
    if (line.starts_with(driver_mark)) driver = shell_split(line.substr(driver_mark.size()));
    if (!line.starts_with('#') && contains(line, "-cc1"))
      draft.steps = {{.argv = fit_for_any_release(shell_split(line), driver)}};
  }
  if (draft.steps.empty())
    throw UsageError("{} has no `clang -cc1` line, as the script of a Clang crash does.", script.string());
  for (const auto& name : remove_reporters_paths(draft)) {
    // GitHub takes these files only with .txt added.
    const fs::path source =
        script.parent_path() / (is_file(script.parent_path() / name) ? name : name + ".txt");
    if (!is_file(source))
      throw UsageError("{} needs {}, which Clang wrote beside it. Put it there.", script.string(), name);
    draft.files[name] = read_file(source);
  }
  draft.doubts.clear();  // the source is preprocessed, so no folder is missed
  remove_debug_options(draft);
  return draft;
}

void write_draft(const Draft& draft, const std::string& validate, const fs::path& folder) {
  if (fs::exists(folder) && !(is_folder(folder) && fs::is_empty(folder)))
    throw UsageError("{} exists already. Give another name.", folder.string());
  std::string text;
  for (const auto& name : draft.missing)
    text += comment(fmt::format("Missing: the report does not show {}. Save it in this folder.", name));
  for (const auto& doubt : std::set(draft.doubts.begin(), draft.doubts.end())) text += comment(doubt);
  if (!draft.description.empty()) text += fmt::format("description = {}\n", toml_text(draft.description));
  Words names;
  for (const auto& [name, content] : draft.files) names.push_back(toml_text(name));
  if (!names.empty()) text += fmt::format("inputs = [{}]\n", fmt::join(names, ", "));
  if (!validate.empty()) text += fmt::format("validate = {}\n", toml_text(validate));
  if (draft.compares_output) text += "compare_output = true\n";
  for (auto first = draft.steps.begin(); first != draft.steps.end();) {
    const auto end = std::find_if(first + 1, draft.steps.end(), [](const Step& step) { return !step.piped; });
    text += fmt::format("\n[[step]]\ncommand = {}\n", toml_text(steps_text({first, end})));
    if (first->validator) text += "validator = true\n";
    first = end;
  }
  for (const auto& [name, content] : draft.files) {
    write_file(fs::absolute(folder / name), content);
    if (content.starts_with("#!")) make_executable(folder / name);
  }
  write_file(fs::absolute(folder / "recipe.toml"), text);
}

}  // namespace bisect
