#include "recipes/run/runner.h"

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/model/revision.h"
#include "recipes/judge/classify.h"

namespace bisect {
namespace {

constexpr std::uintmax_t default_output_limit = std::uintmax_t{1} << 30;
constexpr int cannot_test_status = 125;  // git's convention

std::string state_of(const fs::path& file) {
  return fs::file_size(file) > (16 << 20) ? program_identity(file) : Hasher().add_file(file).hex();
}

// Puts the inputs where the steps will look for them, and takes them out of a checkout again.
class Stage {
 public:
  Stage(const RecipeSpec& spec, const Toolchain& toolchain, const fs::path& scratch)
      : scratch_(scratch),
        folder_(toolchain.runs_in_checkout || !spec.script.empty() ? toolchain.checkout : scratch) {
    fs::create_directories(scratch);
    for (const auto& [name, content] : spec.inputs) {
      write_file(scratch / name, content);
      if (spec.executable_inputs.contains(name))
        fs::permissions(scratch / name, fs::perms::owner_exec, fs::perm_options::add);
      if (folder_ == scratch || is_file(folder_ / name)) continue;
      // If bisect is killed, a link is left dangling, where a copy would pass for the next run's input.
      fs::create_directories((folder_ / name).parent_path());
      fs::remove(folder_ / name);
      fs::create_symlink(scratch / name, folder_ / name);
      leftovers_.push_back(folder_ / name);
    }
    for (const fs::path name : spec.outputs) {
      if (name.is_absolute() || *name.begin() == ".." || contains(name.string(), "$") ||
          name.string().starts_with('{'))
        continue;
      std::error_code ignored;
      fs::create_directories((folder_ / name).parent_path(), ignored);
      leftovers_.push_back(folder_ / name);
    }
  }
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() {
    std::error_code ignored;
    for (const auto& path : leftovers_) fs::remove(path, ignored);
    fs::remove_all(scratch_, ignored);
  }

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] std::string fill(const std::string& word) const {
    return replace_all(word, scratch_mark, scratch_.string());
  }

 private:
  fs::path scratch_;
  fs::path folder_;
  std::vector<fs::path> leftovers_;
};

class CellRunner {
 public:
  CellRunner(const RecipeSpec& spec, const Toolchain& toolchain, const RunConditions& conditions)
      : toolchain_(toolchain),
        private_(conditions.scratch),
        stage_(spec, toolchain, conditions.scratch / "work") {
    for (const auto& [name, path] : toolchain.tools) tool_names_.insert(name);
    fs::create_directories(private_ / "tmp");
    common_ = {.folder = stage_.folder(), .environment = conditions.environment};
    common_.environment["PATH"] = search_path(spec);
    common_.environment["TMPDIR"] = private_ / "tmp";
    common_.environment["BISECT_REVISION"] = toolchain.revision;
    common_.environment["BISECT_SCRATCH"] = stage_.fill(std::string(scratch_mark));
    // Without a symboliser a stack trace has no names, and crashes cannot be told apart.
    static const auto symboliser = find_any_version("llvm-symbolizer");
    if (symboliser && environment_variable("LLVM_SYMBOLIZER_PATH").empty())
      common_.environment["LLVM_SYMBOLIZER_PATH"] = *symboliser;
    common_.environment["DEBUGINFOD_URLS"] = "";  // or a crash would wait for the network
    common_.limits = {conditions.time_limit,
                      spec.memory_limit > 0 ? spec.memory_limit : physical_memory() / 4 * 3,
                      spec.output_limit > 0 ? spec.output_limit : default_output_limit};
  }

  Cell run_script(const std::string& script) {
    Command command = common_;
    command.argv = {script};
    const ProcessResult result = run_process(command);
    throw_if_machine_failed("the script", result);
    Cell cell{.seconds = result.seconds};
    if (result.ok()) return cell;
    if (result.ending == Ending::exited && result.code == cannot_test_status)
      return skipped(cell, "the script exited with 125");
    if (result.ending == Ending::signalled || result.code >= 128) {
      throw MachineError(
          "the script {}, which by git's rules stops the bisection. Make it exit with 1 when the compiler "
          "crashes.",
          result.ending == Ending::signalled ? "was ended by " + signal_name(result.code)
                                             : fmt::format("exited with {}", result.code));
    }
    return failed(cell, classify_script(result), shell_quote(script));
  }

  Cell run_steps(const CellSpec& spec) {
    Cell cell{.name = spec.name};
    fs::path product;
    for (size_t i = 0; i < spec.steps.size(); ++i) {
      const Step& step = spec.steps[i];
      const auto command = command_for(step, i, cell.seconds);
      if (!command) return skipped(cell, fmt::format("this revision has no {}", step.argv[0]));
      if (command->input != "/dev/null" && !is_file(command->input)) {
        return failed(cell, wrong_output("there is no " + step.input), steps_text({step}));
      }
      const ProcessResult result = run_process(*command);
      throw_if_machine_failed(step.argv[0], result);
      cell.seconds += result.seconds;
      if (result.ending == Ending::exited && result.code == cannot_test_status)
        return skipped(cell, step.argv[0] + " exited with 125");
      if (auto failure = classify_step(step, result))
        return failed(cell, std::move(*failure), steps_text({step}));
      if (!step.validator) product = command->output_file;
    }
    if (!spec.checks_output) return cell;
    const auto failure = compare_output(spec.expected_output, is_file(product) ? read_file(product) : "");
    return failure ? failed(cell, *failure, steps_text(spec.steps)) : cell;
  }

  static Cell skipped(Cell cell, std::string reason) {
    cell.status = CellStatus::skipped;
    cell.reason = std::move(reason);
    return cell;
  }

 private:
  [[nodiscard]] Cell failed(Cell cell, Failure failure, std::string command) const {
    failure.command = std::move(command);
    for (auto* text : {&failure.summary, &failure.output})
      *text = replace_all(*text, stage_.folder().string() + "/", "");
    cell.status = CellStatus::failed;
    cell.failure = std::move(failure);
    return cell;
  }

  // Shell text finds tools through PATH, under whichever names it calls them, such as llc-16.
  [[nodiscard]] std::string search_path(const RecipeSpec& spec) const {
    const fs::path aliases = private_ / "bin";
    fs::create_directories(aliases);
    for (const auto& command : spec.inner_commands) {
      const auto name = contains(command[0], "/") ? std::nullopt : match_tool(command[0], tool_names_);
      if (!name ||
          (*name == command[0] && has(toolchain_.search_path, toolchain_.tools.at(*name).parent_path())))
        continue;
      std::error_code already_there;
      fs::create_symlink(toolchain_.tools.at(*name), aliases / command[0], already_there);
    }
    std::string path = aliases.string() + ":";
    for (const auto& folder : toolchain_.search_path) path += folder.string() + ":";
    return path + environment_variable("PATH");
  }

  // Nothing if it is a program of the checkout that this revision lacks.
  [[nodiscard]] std::optional<std::string> program_for(const Step& step) const {
    const std::string word = stage_.fill(step.argv[0]);
    const auto name = match_tool(word, tool_names_);
    // A validator that is named by its path or version is meant to be the same for every revision.
    if (name && (!step.validator || *name == word || !find_program(word))) return toolchain_.tools.at(*name);
    if (contains(word, "/") && is_file(stage_.folder() / word)) return stage_.folder() / word;
    if (const auto program = find_program(word)) return *program;
    if (toolchain_.runs_in_checkout && contains(word, "/")) return std::nullopt;
    throw UsageError("'{}' is neither a tool of {} nor on PATH.{}", word, short_id(toolchain_.revision),
                     suggestion(word, {tool_names_.begin(), tool_names_.end()}));
  }

  [[nodiscard]] std::optional<Command> command_for(const Step& step, size_t index,
                                                   double seconds_used) const {
    const auto program = program_for(step);
    if (!program) return std::nullopt;
    Command command = common_;
    for (const auto& word : step.argv) command.argv.push_back(stage_.fill(word));
    command.argv[0] = *program;
    for (const auto& [name, value] : step.environment) command.environment[name] = stage_.fill(value);
    command.merge_errors = step.merge_errors;
    command.limits.seconds = std::max(0.01, command.limits.seconds - seconds_used);

    const auto printed_by = [&](size_t number) { return private_ / fmt::format("output-{}", number); };
    const auto file = [&](const std::string& name) { return stage_.folder() / stage_.fill(name); };
    write_file(printed_by(index), "");
    command.output_file = step.output.empty() ? printed_by(index) : file(step.output);
    if (step.piped) command.input = printed_by(index - 1);
    if (!step.input.empty()) command.input = file(step.input);
    if (!step.errors.empty()) command.error_file = file(step.errors);
    if (is_file(command.output_file) && !step.append) fs::resize_file(command.output_file, 0);
    if (is_file(command.error_file)) fs::resize_file(command.error_file, 0);
    return command;
  }

  const Toolchain& toolchain_;
  fs::path private_;  // holds what the steps should not come across
  Stage stage_;
  std::set<std::string> tool_names_;
  Command common_;
};

Cell run_cell(const RecipeSpec& spec, const CellSpec* cell, const Toolchain& toolchain,
              const RunConditions& conditions) {
  if (!toolchain.missing.empty()) {
    return CellRunner::skipped(
        {.name = cell == nullptr ? "" : cell->name},
        fmt::format("this revision has no {}", fmt::join(toolchain.missing, " and no ")));
  }
  CellRunner runner(spec, toolchain, conditions);
  return cell == nullptr ? runner.run_script(spec.script) : runner.run_steps(*cell);
}

}  // namespace

Outcome run_recipe(const RecipeSpec& spec, const Toolchain& toolchain, const RunConditions& conditions) {
  Outcome outcome{.time_limit = conditions.time_limit};
  for (const auto& file : spec.outside_files) {
    if (is_file(file) && !spec.outputs.contains(file)) outcome.files_read[file] = state_of(file);
  }
  if (!spec.script.empty()) outcome.cells.push_back(run_cell(spec, nullptr, toolchain, conditions));
  for (const auto& cell : spec.cells) outcome.cells.push_back(run_cell(spec, &cell, toolchain, conditions));
  // What the run itself changed, such as its log, is not one of its inputs.
  std::erase_if(outcome.files_read,
                [](const auto& file) { return !is_file(file.first) || state_of(file.first) != file.second; });
  return outcome;
}

bool files_unchanged(const Outcome& outcome) {
  return std::all_of(outcome.files_read.begin(), outcome.files_read.end(), [](const auto& file) {
    return !is_file(file.first) || state_of(file.first) == file.second;
  });
}

}  // namespace bisect
