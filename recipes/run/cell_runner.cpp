#include "recipes/run/cell_runner.h"

#include <fstream>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "bisect/base/memory_meter.h"
#include "bisect/base/secrets.h"
#include "bisect/model/revision.h"
#include "recipes/judge/classify.h"
#include "recipes/judge/expected_output.h"
#include "recipes/judge/front_end_forms.h"
#include "recipes/run/devices.h"
#include "recipes/run/metrics.h"

namespace bisect {
namespace {

constexpr std::uintmax_t default_output_limit = std::uintmax_t{1} << 30;
constexpr double most_seconds_granted = 12 * 3600;
constexpr size_t most_printed_bytes = 256 << 10;

bool kills_on_purpose(const RecipeSpec& spec) {
  return std::any_of(spec.inner_commands.begin(), spec.inner_commands.end(), [](const Words& command) {
    return std::any_of(command.begin(), command.end(), [](const fs::path& word) {
      return has(Words{"kill", "pkill", "killall", "timeout", "ulimit"}, word.filename().string());
    });
  });
}

// The program got to its end. Only a compiler can be too old for its input.
bool is_only_a_status(const Failure& failure, const ProcessResult& result, bool runs_a_product) {
  if (result.ok() || failure.is_breakdown()) return false;
  return runs_a_product || failure.kind == FailureKind::error || failure.kind == FailureKind::wrong_output;
}

}  // namespace

bool is_file_check(const Step& step) { return step.validator && bare_tool_name(step.argv[0]) == "FileCheck"; }

Cell skipped_cell(Cell cell, std::string reason) {
  cell.status = CellStatus::skipped;
  cell.reason = std::move(reason);
  return cell;
}

CellRunner::CellRunner(const RecipeSpec& spec, const Toolchain& toolchain, const RunConditions& conditions,
                       Inside& inside, fs::file_time_type began)
    : spec_(spec),
      toolchain_(toolchain),
      inside_(inside),
      stage_(spec, toolchain, inside, began),
      path_(spec, toolchain, inside.own / "bin"),
      tools_(spec, toolchain, stage_, path_, inside) {
  common_ = {.folder = stage_.folder(), .environment = conditions.environment};
  common_.writes_to = {inside.own};
  // A cache of objects would answer for the compiler, and a server would run another, outside the sandbox.
  if (path_.guards()) {
    common_.environment.insert({{"CCACHE_DISABLE", "1"},
                                {"SCCACHE_RECACHE", "1"},
                                {"SCCACHE_SERVER_UDS", inside.own / "sccache"},
                                {"DISTCC_HOSTS", "localhost"},
                                {"ICECC", "no"}});
  }
  common_.environment["PATH"] = path_.value(false);
  common_.environment.merge(path_.library_paths());
  common_.environment.merge(ReadTrace::marking_tools(path_.places_of_tools()));
  common_.environment["BISECT_REVISION"] = toolchain.revision;
  common_.environment["BISECT_SCRATCH"] = stage_.scratch();
  // Without a symboliser a stack trace has no names, and crashes cannot be told apart.
  static const auto symboliser = find_any_version("llvm-symbolizer");
  if (symboliser && environment_variable("LLVM_SYMBOLIZER_PATH").empty())
    common_.environment["LLVM_SYMBOLIZER_PATH"] = *symboliser;
  common_.environment["DEBUGINFOD_URLS"] = "";             // or a crash would wait for the network
  common_.environment["LLVM_DISABLE_CRASH_REPORT"] = "1";  // or for a Mac's crash reporter
  common_.limits = {conditions.time_limit,
                    spec.memory_limit > 0 ? spec.memory_limit : physical_memory() / 4 * 3,
                    spec.output_limit > 0 ? spec.output_limit : default_output_limit};
  // A build that goes on is no hang, and the tests that follow it may take as long again.
  if (conditions.limit_grows)
    common_.seconds_granted = [this] {
      return std::min(2 * tools_.seconds_to_last_compile(), most_seconds_granted);
    };
}

Cell CellRunner::run_script(const std::string& script) {
  Command command = common_;
  command.argv = {script};
  Cell cell;
  const ProcessResult result = launch({.argv = {"the script"}}, command, cell);
  add_size_metric(cell, spec_.metric, stage_.folder());
  if (const std::string reason = why_untestable("the script", result); !reason.empty())
    return skipped_cell(cell, reason);
  if (result.ok()) return cell;
  if (result.ending == Ending::signalled || result.code >= 128) {
    throw MachineError(
        "the script {}, which by git's rules stops the bisection. Make it exit with 1 when the compiler "
        "crashes.",
        result.ending == Ending::signalled ? "was ended by " + signal_name(result.code)
                                           : fmt::format("exited with {}", result.code));
  }
  cell.printed = shorten(printed_by(result), most_printed_bytes);
  return failed(cell, classify_script(result), shell_quote(script));
}

// A test from a newer tree has CHECK lines that older revisions do not meet. Those must not hide whether a
// later RUN line crashes, so the compiler's steps go on after one.
Cell CellRunner::run_steps(const CellSpec& spec, size_t steps_before, StepReader* reader) {
  std::optional<Cell> unmet_check;
  Cell cell = run_until_failure(spec, steps_before, reader, unmet_check);
  if (!unmet_check || (cell.failure && cell.failure->is_breakdown())) return cell;
  unmet_check->finished_steps = cell.finished_steps;
  unmet_check->seconds = cell.seconds;
  return *unmet_check;
}

Cell CellRunner::run_until_failure(const CellSpec& spec, size_t steps_before, StepReader* reader,
                                   std::optional<Cell>& unmet_check) {
  Cell cell{.name = spec.name};
  // Where the output is compared, only the good end's is good, however far the steps have got.
  const auto note_finished = [&](size_t number) {
    if (!spec.compares_output) cell.finished_steps.insert(number);
  };
  for (size_t number = 1; number <= steps_before; ++number) note_finished(number);
  fs::path product;
  Transcript transcript;
  for (size_t i = 0; i < spec.steps.size(); ++i) {
    const Step& step = spec.steps[i];
    if (unmet_check && step.validator) continue;
    if (!can_run(step, spec_)) return without_device(cell, spec, i);
    auto command = command_for(step, i, cell.seconds);
    if (!command)
      return skipped_cell(cell, "this revision has no " + replace_all(step.argv[0], tools_mark, ""));
    command->environment[step_variable] = std::to_string(i);
    const bool lacks_input = command->input != "/dev/null" && !is_file(command->input);
    if (lacks_input || !is_folder(command->folder)) {
      const std::string name = replace_all(lacks_input ? step.input : step.folder, scratch_mark, ".");
      return failed(cell, wrong_output("there is no " + name), steps_text({step}));
    }
    if (reader != nullptr && command->error_file.empty()) {
      command->error_file = inside_.own / fmt::format("errors-{}", i);
      write_file(command->error_file, "");
    }
    const bool is_compiled = stage_.is_made_by_a_step(command->argv[0]);
    const bool is_product_run = runs_a_product(*command);
    if (unmet_check && (is_product_run || !step.device.empty())) break;
    const ProcessResult result = launch(step, *command, cell);
    const fs::path& errors = step.merge_errors ? command->output_file : command->error_file;
    if (reader != nullptr) reader->read(i, {command->folder, command->output_file, errors}, reader->text);
    if (const std::string reason = why_untestable(step.argv[0], result); !reason.empty())
      return skipped_cell(cell, reason);
    auto failure = classify_step(step, result);
    if (has_finished(result, failure)) note_finished(steps_before + i + 1);
    if (spec.compares_output && !step.validator) {
      const bool is_last = i + 1 == spec.steps.size();
      const bool is_shown = step.output.empty() && (is_last || !spec.steps[i + 1].piped);
      transcript.add(result, is_shown ? command->output_file : "");
      if (failure && (is_product_run || is_last) && is_only_a_status(*failure, result, is_product_run))
        failure.reset();
    }
    if (failure) {
      failure->needs_device = !step.device.empty();
      failure->step = steps_before + i + 1;
      if (is_compiled && failure->kind == FailureKind::crash)
        failure->summary =
            fmt::format("the compiled program {}: {}", failure->signature.program, failure->summary);
      Cell stopped = failed(cell, *failure, steps_text({step}));
      stopped.printed = shorten(printed_by(result), most_printed_bytes);
      if (spec.compares_output || !is_file_check(step) || !failure->is_about_output()) return stopped;
      unmet_check = std::move(stopped);
    }
    if (!step.validator) product = command->output_file;
  }
  add_size_metric(cell, spec_.metric, stage_.folder());
  if (spec.compares_output) {
    cell = with_wrong_output(cell, spec, transcript.as_failure());
    if (spec.lacks_good_end) cell.status = CellStatus::passed;
  } else if (spec.checks_output) {
    std::ifstream stream(is_file(product) ? product : "/dev/null", std::ios::binary);
    if (const auto failure = compare_output(spec.expected_output, stream))
      return with_wrong_output(cell, spec, *failure);
  }
  return cell;
}

// A program that an earlier step has made, by itself or under an emulator.
bool CellRunner::runs_a_product(const Command& command) const {
  if (family_of(command.argv[0]) != ToolFamily::none || has(command.argv, "-o"))
    return stage_.is_made_by_a_step(command.argv[0]);
  return std::ranges::any_of(command.argv, [&](const std::string& word) {
    const fs::path file = command.folder / word;
    return stage_.is_made_by_a_step(file) && is_executable(file);
  });
}

ProcessResult CellRunner::launch(const Step& step, Command command, Cell& cell) {
  const fs::path peak = inside_.own / "peak-memory";
  const bool is_sent = is_sent_away(step, spec_);
  const bool is_weighed = spec_.metric == "max-rss" && !step.validator && !is_sent;
  tools_.begin(step, command);
  if (is_weighed) command.argv = with_memory_meter(command.argv, peak);
  ProcessResult result = is_sent ? send_away(step, command) : run_process(command);
  for (auto* text : {&result.output, &result.errors}) mask_secret_values(*text, step.environment);
  // 126 is a shell's word that a file cannot be run, whatever it says about permission.
  if (!result.ok() && result.code != 126 && spec_.script.empty() && !is_sent)
    inside_.throw_if_refused(result.errors + "\n" + result.output);
  throw_if_machine_failed(step.argv[0], result);
  if (!kills_on_purpose(spec_)) throw_if_a_part_was_killed(step.argv[0], result);
  cell.seconds += result.seconds;
  add_step_metrics(cell, spec_.metric, result, step.validator);
  if (result.ok()) {
    const std::string said = diagnostics_in(result.errors) + diagnostics_in(result.output);
    cell.warnings += replace_all(printable(said), stage_.folder().string() + "/", "");
  }
  if (is_weighed && result.ok())
    cell.metrics["max-rss"] = std::max(cell.metrics["max-rss"], std::stod(read_file(peak)));
  return result;
}

// The command that reaches the other machine needs the user's keys and sockets as they really are.
ProcessResult CellRunner::send_away(const Step& step, Command command) const {
  send_through(spec_.run_via, step, inside_.own / "sent.tar", command);
  const fs::path output = std::exchange(command.output_file, inside_.own / "sent-output");
  const fs::path errors = std::exchange(command.error_file, "");
  write_file(command.output_file, "");
  command.environment = step.environment;
  ProcessResult result = inside_.run_outside(command);
  check_arrival(spec_.run_via, result);
  std::ofstream(output, std::ios::app | std::ios::binary)
      << std::ifstream(command.output_file, std::ios::binary).rdbuf();
  if (!errors.empty()) std::ofstream(errors, std::ios::app | std::ios::binary) << result.errors;
  return result;
}

// Even a step that passes says nothing if a part of it could not run.
std::string CellRunner::why_untestable(const std::string& program, const ProcessResult& result) const {
  if (std::string objection = tools_.objection(); !objection.empty()) return objection;
  // After a crash Clang's driver runs its jobs again, only to save their input.
  const bool has_crashed = contains(result.errors, "Error generating preprocessed source");
  if (const std::string tool = program_not_found(result); !tool.empty() && path_.lacks(tool) && !has_crashed)
    return "this revision has no " + tool;
  if (result.ending != Ending::exited || result.code != cannot_test_status) return "";
  const std::string said(trim(printable(trim(result.errors).empty() ? result.output : result.errors)));
  return program + " exited with 125" +
         (said.empty() ? ", which says that it cannot test this"
                       : ": " + shorten(lines_of(said).back(), 200));
}

// The steps that follow would miss its output, so they are left out too.
Cell CellRunner::without_device(Cell cell, const CellSpec& spec, size_t first) const {
  const std::string reason = cell.reason =
      fmt::format("this machine has no {} device", spec.steps[first].device);
  for (size_t i = first; i < spec.steps.size(); ++i) cell.not_run.push_back(steps_text({spec.steps[i]}));
  add_size_metric(cell, spec_.metric, stage_.folder());
  return first == 0 ? skipped_cell(cell, reason) : cell;
}

Cell CellRunner::with_wrong_output(Cell cell, const CellSpec& spec, Failure failure) const {
  failure.needs_device =
      std::ranges::any_of(spec.steps, [](const Step& step) { return !step.device.empty(); });
  return failed(std::move(cell), std::move(failure), steps_text(spec.steps));
}

Cell CellRunner::failed(Cell cell, Failure failure, std::string command) const {
  failure.command = std::move(command);
  failure.spellings = spellings();
  for (auto* text : {&failure.summary, &failure.output})
    *text = replace_all(*text, stage_.folder().string() + "/", "");
  cell.status = CellStatus::failed;
  cell.failure = std::move(failure);
  cell.warnings.clear();
  return cell;
}

std::map<std::string, std::string> CellRunner::spellings() const {
  std::map<std::string, std::string> names;
  const auto add = [&](const std::string& word) {
    const std::string file = fs::path(word).filename();
    std::string name = toolchain_.tools.contains(file) ? file : bare_tool_name(word);
    if (!toolchain_.tools.contains(name) && !undecorated_tool_name(word).empty())
      name = undecorated_tool_name(word);
    if (name != word && path_.tool(word)) names[word] = name;
  };
  for (const auto& command : spec_.inner_commands) {
    if (!contains(command[0], "/")) add(command[0]);
  }
  for (const auto& step : all_steps(spec_)) {
    if (may_mean_a_tool(step, stage_.folder() / stage_.fill(step.folder))) add(step.argv[0]);
  }
  return names;
}

bool CellRunner::may_mean_a_tool(const Step& step, const fs::path& folder) const {
  const std::string word = stage_.fill(step.argv[0]);
  // A validator that is named by its path or version is meant to be the same for every revision.
  const bool is_fixed = step.validator && !toolchain_.tools.contains(word) && bare_tool_name(word) != word &&
                        find_program(word);
  return !is_fixed && !(contains(word, "/") && tools_.is_the_tests_own(folder / word));
}

// Nothing if this revision lacks it.
std::optional<std::string> CellRunner::program_for(const Step& step, size_t index,
                                                   const fs::path& folder) const {
  const std::string word = stage_.fill(step.argv[0]);
  if (may_mean_a_tool(step, folder)) {
    if (const auto tool = path_.tool(word)) return *tool;
    if (path_.lacks(word)) return std::nullopt;
  }
  if (contains(word, "/") && is_file(folder / word)) return folder / word;
  if (const auto program = contains(word, "/") ? std::nullopt : find_program(word)) return *program;
  // An earlier step or the build was to make it.
  const bool follows_a_step = (index > 0 || !spec_.setup.empty()) &&
                              (fs::path(word).is_relative() || step.argv[0].starts_with(scratch_mark));
  if (contains(word, "/") && (toolchain_.runs_in_checkout || follows_a_step)) return std::nullopt;
  Words names;
  for (const auto& [name, path] : toolchain_.tools) names.push_back(name);
  throw UsageError("'{}' is neither a tool of {} nor on PATH.{}", word, short_id(toolchain_.revision),
                   suggestion(word, names));
}

std::optional<Command> CellRunner::command_for(const Step& step, size_t index, double seconds_used) const {
  Command command = common_;
  if (!step.folder.empty()) command.folder /= stage_.fill(step.folder);
  const auto program = is_sent_away(step, spec_) ? step.argv[0] : program_for(step, index, command.folder);
  if (!program) return std::nullopt;
  Step typed = step;
  const std::string* shell_text = shell_text_of(typed);
  for (const auto& word : typed.argv) command.argv.push_back(stage_.fill(word, &word == shell_text));
  command.environment["PATH"] = path_.value(step.validator);
  command.argv[0] = *program;
  for (const auto& [name, value] : step.environment) command.environment[name] = stage_.fill(value);
  command.merge_errors = step.merge_errors;
  if (common_.seconds_granted) {
    command.seconds_granted = [this, seconds_used] { return common_.seconds_granted() - seconds_used; };
  } else {
    command.limits.seconds = std::max(0.01, command.limits.seconds - seconds_used);
  }

  const auto output_of_step = [&](size_t number) { return inside_.own / fmt::format("output-{}", number); };
  const auto file = [&](const std::string& name) { return command.folder / stage_.fill(name); };
  write_file(output_of_step(index), "");
  command.output_file = step.output.empty() ? output_of_step(index) : file(step.output);
  if (step.piped) command.input = output_of_step(index - 1);
  if (!step.input.empty()) command.input = file(step.input);
  if (!step.errors.empty()) command.error_file = file(step.errors);
  if (is_file(command.output_file) && !step.append) fs::resize_file(command.output_file, 0);
  if (is_file(command.error_file)) fs::resize_file(command.error_file, 0);
  return command;
}

}  // namespace bisect
