#include "recipes/run/runner.h"

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/base/memory_meter.h"
#include "bisect/model/revision.h"
#include "recipes/judge/classify.h"
#include "recipes/run/devices.h"
#include "recipes/run/metrics.h"
#include "recipes/run/stage.h"

namespace bisect {
namespace {

constexpr std::uintmax_t default_output_limit = std::uintmax_t{1} << 30;
constexpr int cannot_test_status = 125;   // git's convention
constexpr double setup_time_limit = 600;  // it says nothing about how long a cell may take

std::string state_of(const fs::path& file) {
  return fs::file_size(file) > (16 << 20) ? program_identity(file) : Hasher().add_file(file).hex();
}

bool kills_on_purpose(const RecipeSpec& spec) {
  return std::any_of(spec.inner_commands.begin(), spec.inner_commands.end(), [](const Words& command) {
    return std::any_of(command.begin(), command.end(), [](const fs::path& word) {
      return has(Words{"kill", "pkill", "killall", "timeout", "ulimit"}, word.filename().string());
    });
  });
}

class CellRunner {
 public:
  CellRunner(const RecipeSpec& spec, const Toolchain& toolchain, const RunConditions& conditions,
             const fs::path& prepared)
      : spec_(spec),
        toolchain_(toolchain),
        private_(conditions.scratch),
        stage_(spec, toolchain, conditions.scratch / "work", prepared) {
    for (const auto& [name, path] : toolchain.tools) tool_names_.insert(name);
    fs::create_directories(private_ / "tmp");
    common_ = {.folder = stage_.folder(), .environment = conditions.environment};
    common_.writes_to = {private_};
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
    Cell cell;
    const ProcessResult result = launch({.argv = {"the script"}}, command, cell);
    add_size_metric(cell, spec_.metric, stage_.folder());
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

  Cell run_steps(const CellSpec& spec, const StepWatcher& watcher) {
    Cell cell{.name = spec.name};
    fs::path product;
    for (size_t i = 0; i < spec.steps.size(); ++i) {
      const Step& step = spec.steps[i];
      if (!can_run(step, spec_)) return without_device(cell, spec, i);
      auto command = command_for(step, i, cell.seconds);
      if (!command) return skipped(cell, fmt::format("this revision has no {}", step.argv[0]));
      if (command->input != "/dev/null" && !is_file(command->input)) {
        return failed(cell, wrong_output("there is no " + step.input), steps_text({step}));
      }
      if (watcher && command->error_file.empty())
        command->error_file = private_ / fmt::format("errors-{}", i);
      const ProcessResult result = launch(step, *command, cell);
      if (watcher)
        watcher(i, {stage_.folder(), command->output_file,
                    step.merge_errors ? command->output_file : command->error_file});
      if (result.ending == Ending::exited && result.code == cannot_test_status)
        return skipped(cell, step.argv[0] + " exited with 125");
      if (auto failure = classify_step(step, result)) {
        failure->needs_device = !step.device.empty();
        return failed(cell, std::move(*failure), steps_text({step}));
      }
      if (!step.validator) product = command->output_file;
    }
    add_size_metric(cell, spec_.metric, stage_.folder());
    if (!spec.checks_output) return cell;
    auto failure = compare_output(spec.expected_output, is_file(product) ? read_file(product) : "");
    if (!failure) return cell;
    failure->needs_device = std::any_of(spec.steps.begin(), spec.steps.end(),
                                        [](const Step& step) { return !step.device.empty(); });
    return failed(cell, *failure, steps_text(spec.steps));
  }

  void keep_files(const fs::path& prepared) const {
    fs::copy(stage_.scratch(), prepared, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }

  static Cell skipped(Cell cell, std::string reason) {
    cell.status = CellStatus::skipped;
    cell.reason = std::move(reason);
    return cell;
  }

 private:
  ProcessResult launch(const Step& step, Command command, Cell& cell) const {
    const fs::path peak = private_ / "peak-memory";
    const bool is_sent = is_sent_away(step, spec_);
    const bool is_weighed = spec_.metric == "max-rss" && !step.validator && !is_sent;
    if (is_sent) send_through(spec_.run_via, step, private_ / "sent.tar", command);
    if (is_weighed) command.argv = with_memory_meter(command.argv, peak);
    ProcessResult result = run_process(command);
    if (is_sent) check_arrival(spec_.run_via, result);
    throw_if_machine_failed(step.argv[0], result);
    if (!kills_on_purpose(spec_)) throw_if_a_part_was_killed(step.argv[0], result);
    cell.seconds += result.seconds;
    add_step_metrics(cell, result, step.validator);
    if (is_weighed && result.ok())
      cell.metrics["max-rss"] = std::max(cell.metrics["max-rss"], std::stod(read_file(peak)));
    return result;
  }

  // The steps that follow would miss its output, so they are left out too.
  [[nodiscard]] Cell without_device(Cell cell, const CellSpec& spec, size_t first) const {
    const std::string reason = cell.reason =
        fmt::format("this machine has no {} device", spec.steps[first].device);
    for (size_t i = first; i < spec.steps.size(); ++i) cell.not_run.push_back(steps_text({spec.steps[i]}));
    add_size_metric(cell, spec_.metric, stage_.folder());
    return first == 0 ? skipped(cell, reason) : cell;
  }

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
    const auto program = is_sent_away(step, spec_) ? step.argv[0] : program_for(step);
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

  const RecipeSpec& spec_;
  const Toolchain& toolchain_;
  fs::path private_;  // holds what the steps should not come across
  Stage stage_;
  std::set<std::string> tool_names_;
  Command common_;
};

// Nothing if the cells can run. Otherwise what stands for each of them.
std::optional<Cell> prepare(const RecipeSpec& spec, const Toolchain& toolchain,
                            const RunConditions& conditions, const fs::path& prepared) {
  if (!toolchain.missing.empty())
    return CellRunner::skipped(
        {}, fmt::format("this revision has no {}", fmt::join(toolchain.missing, " and no ")));
  if (spec.setup.empty()) return std::nullopt;
  RunConditions patient = conditions;
  patient.time_limit = std::max(conditions.time_limit, setup_time_limit);
  CellRunner runner(spec, toolchain, patient, {});
  Cell cell = runner.run_steps({.steps = spec.setup}, nullptr);
  if (cell.status != CellStatus::passed) return cell;
  runner.keep_files(prepared);
  return std::nullopt;
}

}  // namespace

Outcome run_recipe(const RecipeSpec& spec, const Toolchain& toolchain, const RunConditions& conditions,
                   const StepWatcher& watcher) {
  Outcome outcome{.time_limit = conditions.time_limit};
  for (const auto& file : spec.outside_files) {
    if (is_file(file) && !spec.outputs.contains(file)) outcome.files_read[file] = state_of(file);
  }
  const fs::path prepared = conditions.scratch / "prepared";
  const std::optional<Cell> stopped = prepare(spec, toolchain, conditions, prepared);
  const auto runner = [&] { return CellRunner(spec, toolchain, conditions, prepared); };
  if (!spec.script.empty()) outcome.cells.push_back(stopped ? *stopped : runner().run_script(spec.script));
  for (const auto& cell : spec.cells)
    outcome.cells.emplace_back(stopped ? *stopped : runner().run_steps(cell, watcher)).name = cell.name;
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
