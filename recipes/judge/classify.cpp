#include "recipes/judge/classify.h"

#include <re2/re2.h>

#include <csignal>

#include "bisect/base/error.h"
#include "bisect/base/machine_fault.h"
#include "bisect/base/secrets.h"
#include "bisect/model/toolchain.h"
#include "recipes/judge/failure_forms.h"
#include "recipes/judge/front_end_forms.h"
#include "recipes/judge/stack_trace.h"
#include "recipes/judge/test_runners.h"
#include "recipes/judge/wording.h"

namespace bisect {
namespace {

constexpr const char* outlasts = "did not finish in ";

// What -opt-bisect-limit prints would stand between a complaint and its reason. The loader complains of
// bisect's own library when it starts a 32-bit program.
std::string without_own_noise(std::string text) {
  static const RE2 entry(R"((?m)^(BISECT: |ERROR: ld\.so: object '.*bisect-\w+\.so' ).*\n)", RE2::Latin1);
  RE2::GlobalReplace(&text, entry, "");
  return text;
}

// lit sets off what a test's commands have printed.
std::string without_lits_margin(std::string text) {
  static const RE2 margin(R"((?m)^# \| )", RE2::Latin1);
  RE2::GlobalReplace(&text, margin, "");
  return text;
}

// A step's end as the rules see it.
struct Evidence {
  explicit Evidence(const ProcessResult& process)
      : result(process), errors(without_own_noise(printable(process.errors))), all(printed_by(process)) {
    // A shell reports a program's signal as 128 plus its number.
    const int number = process.ending == Ending::signalled ? process.code : process.code - 128;
    const bool known =
        has(std::array{SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP, SIGKILL, SIGTERM}, number);
    if (process.ending == Ending::signalled || (process.ending == Ending::exited && known)) signal = number;
    if (process.ending == Ending::exited && !process.ok() && signal == 0) tests = recognise_failed_tests(all);
  }

  // A compiler's standard output is its product and may quote anything, so it speaks only if nothing else
  // does. Ninja and test runners pass their programs' messages on there.
  [[nodiscard]] const std::string& messages() const {
    static const RE2 ninja("(?m)^ninja: build stopped", RE2::Latin1);
    return tests || trim(errors).empty() || RE2::PartialMatch(all, ninja) ? all : errors;
  }

  template <typename Recogniser>
  [[nodiscard]] std::optional<Failure> find(Recogniser recognise) const {
    return recognise(messages());
  }

  [[nodiscard]] bool crashed() const { return signal != 0 || has_crash_report(); }

  [[nodiscard]] bool has_crash_report() const {
    static const RE2 marks(
        "(?m)^Stack dump:|frontend command failed|unable to execute command: |^PLEASE submit a bug report",
        RE2::Latin1);
    return RE2::PartialMatch(messages(), marks);
  }

  const ProcessResult& result;
  std::string errors;
  std::string all;
  int signal = 0;
  std::optional<Failure> tests;  // if it is a test runner that got to its end
};

[[noreturn]] void blame_machine(const std::string& program, const std::string& line) {
  throw MachineError("{} failed because of this machine, not the revision: {}", program, shorten(line, 300));
}

void throw_if_not_the_toolchain(const Evidence& evidence, const std::string& program) {
  static const RE2 missing_tool("(?m)(.*(?:not found|No such file or directory)'?)$", RE2::Latin1);
  if (has(std::array{SIGKILL, SIGTERM, SIGINT, SIGHUP}, evidence.signal)) {
    throw MachineError("{} was ended from outside by {}. The machine may have run out of memory.", program,
                       signal_name(evidence.signal));
  }
  std::string line;
  if (evidence.result.code == 127 && RE2::PartialMatch(evidence.all, missing_tool, &line))
    blame_machine(program, line);
  if (const std::string absent = program_not_found(evidence.result); !absent.empty())
    blame_machine(program, absent + " is not installed, or not on PATH");
}

std::optional<Failure> runaway(const ProcessResult& result, const std::string& program) {
  const auto stopped = [&](FailureKind kind, const std::string& what) {
    return Failure{.kind = kind, .summary = program + " " + what, .signature = {.detail = program}};
  };
  switch (result.ending) {
    case Ending::out_of_time: return stopped(FailureKind::hang, outlasts + format_duration(result.seconds));
    case Ending::out_of_memory: return stopped(FailureKind::out_of_memory, "passed the memory limit");
    case Ending::too_much_output: return stopped(FailureKind::too_much_output, "passed the output limit");
    default: return std::nullopt;
  }
}

// What is said beside a complaint: warnings, echoed commands, a configure script's checks, and the closing
// words of a shell, a driver or Make.
bool is_aside(std::string_view line) {
  static const RE2 aside(
      R"((?i)^\s*$|\b(warning|note|remark):|^Traceback|^\s+(File|raise) |: in function .*:$|)"
      R"(^\+ | -W[\w=-]*(error|fatal|missing|invalid)|^-- |^checking |)"
      R"(^Abort(ed| trap)|^Segmentation|linker command failed|ld returned \d+ exit status|\*\*\* \[.*\] Error \d+$)",
      RE2::Latin1);
  return RE2::PartialMatch(line, aside);
}

bool is_complaint(std::string_view line) {
  static const RE2 alarming(
      R"((?i)error|fatal|fail|wrong|mismatch|invalid|illegal|unsupported|cannot|missing|panic|)"
      R"(undefined (ref|sym)|multiple definition|duplicate symbol)",
      RE2::Latin1);
  return RE2::PartialMatch(line, alarming) && !is_aside(line);
}

// The line that most looks like the complaint, or "".
std::string complaint_in(const Evidence& evidence) {
  const auto lines = lines_of(evidence.all);
  for (size_t i = 0; i < lines.size(); ++i) {
    if (!is_complaint(lines[i])) continue;
    // A heading, such as that of Clang's -verify, is the same for many failures.
    const std::string line(trim(lines[i]));
    return line.ends_with(':') && i + 1 < lines.size() ? line + " " + std::string(trim(lines[i + 1])) : line;
  }
  std::string last;
  for (const auto line : lines_of(evidence.errors)) {
    if (!is_aside(line)) last = trim(line);
  }
  return last;
}

// A driver outlives the compiler, and tells of its end in words.
std::string how_it_crashed(const Evidence& evidence) {
  static const RE2 by_signal(R"(command failed with exit code (1[3-5]\d)\b)", RE2::Latin1);
  static const RE2 in_words(R"(unable to execute command: (.+))", RE2::Latin1);
  static const RE2 last_words(R"((\S+ frontend command failed [\w ]*\w))", RE2::Latin1);
  if (evidence.signal != 0) return signal_name(evidence.signal);
  if (int status = 0; RE2::PartialMatch(evidence.all, by_signal, &status)) return signal_name(status - 128);
  std::string words;
  if (RE2::PartialMatch(evidence.all, in_words, &words) ||
      RE2::PartialMatch(evidence.all, last_words, &words))
    return words;
  return fmt::format("a crash report with exit status {}", evidence.result.code);
}

Failure crash(const Evidence& evidence) {
  static const RE2 heap(
      R"((?m)^(.*(?:corrupted|double free|(?:malloc|free|realloc|munmap_chunk)\(\): |pointer being freed).*))",
      RE2::Latin1);
  static const RE2 exception(R"((terminat(?:e called|ing) .*(?:\n\s*what\(\):.*)?))", RE2::Latin1);
  const int signal = evidence.signal == SIGBUS ? SIGSEGV : evidence.signal;
  Failure failure{.kind = FailureKind::crash, .summary = how_it_crashed(evidence)};
  if (signal != 0) failure.signature.detail = signal_name(signal);
  std::string message;
  if (RE2::PartialMatch(evidence.all, heap, &message)) {
    failure.signature.detail = "heap damage";
  } else if (RE2::PartialMatch(evidence.all, exception, &message) ||
             (signal == SIGABRT && frames_in(evidence.all).empty() &&
              !contains(evidence.all, "Stack dump:"))) {
    if (message.empty()) message = complaint_in(evidence);
    failure.signature.message = stable_text(message);
  }
  if (!message.empty()) failure.summary += ": " + replace_all(message, "\n", " ");
  return failure;
}

// A home-made test runner names its tests on standard output, and standard error only says that some failed.
std::string complaints_on_output(const Evidence& evidence, const std::string& program) {
  if (trim(evidence.errors).empty() || family_of(program) != ToolFamily::none) return "";
  const std::string output = printable(evidence.result.output);
  std::set<std::string> complaints;
  for (const auto line : lines_of(output)) {
    if (is_complaint(line)) complaints.insert(stable_text(line));
  }
  std::string text;
  for (const auto& complaint : complaints) text += "\n" + complaint;
  return shorten(text, 2000);
}

Failure plain_failure(const Evidence& evidence, const std::string& program) {
  // Make's own complaint is the same whatever went wrong, but for the target that it names.
  static const RE2 target(R"(\*\*\* \[(?:.*: )?(.*)\] Error \d+)", RE2::Latin1);
  std::string subject = program;
  if (std::string name; RE2::PartialMatch(evidence.all, target, &name))
    subject += " " + fs::path(name).filename().string();
  const std::string line = complaint_in(evidence);
  const std::string status = fmt::format("{} exited with {}", subject, evidence.result.code);
  const std::string detail = (line.empty() ? status : subject) + complaints_on_output(evidence, program);
  const bool is_wrong = RE2::PartialMatch(line, "(?i)wrong|mismatch|miscompil|incorrect");
  return {.kind = is_wrong ? FailureKind::wrong_output : FailureKind::error,
          .summary = line.empty() ? status : line,
          .signature = {.message = stable_text(line), .detail = detail}};
}

// A crash outranks an ordinary error that came before it.
std::optional<Failure> bug_in(const Evidence& evidence) {
  auto failure = evidence.find(recognise_bug);
  if (evidence.crashed() && (!failure || failure->kind == FailureKind::error)) return crash(evidence);
  return failure;
}

// Tests run in any order, so what one of them printed counts only if no other has failed.
Failure runner_failure(const Evidence& evidence) {
  const Failure& tests = evidence.tests.value();
  auto bug = tests.signature.tests.size() == 1 ? bug_in(evidence) : std::nullopt;
  if (!bug) return tests;
  bug->summary = tests.summary + ": " + bug->summary;
  bug->signature.tests = tests.signature.tests;
  bug->tests_passed = tests.tests_passed;
  return *bug;
}

Failure compiler_failure(const Evidence& evidence, const std::string& program) {
  if (evidence.tests) return runner_failure(evidence);
  if (auto failure = bug_in(evidence)) return *failure;
  if (auto failure = evidence.find(recognise_missing_library)) return *failure;
  if (auto failure = evidence.find(recognise_checker)) return *failure;  // from a pipeline inside a shell
  if (auto failure = evidence.find(recognise_rejected_input)) return *failure;
  // Its findings are its product, and go to standard output.
  if (auto failure = program == "clang-tidy" ? recognise_diagnostic(evidence.all) : std::nullopt)
    return *failure;
  return plain_failure(evidence, program);
}

// The shell is not what the user wrote.
std::string name_of_validator(Step step, const std::string& program) {
  const std::string* text = shell_text_of(step);
  return text == nullptr ? program : "`" + shorten(replace_all(masked(*text), "\n", " "), 100) + "`";
}

Failure validator_failure(const Step& step, const Evidence& evidence, const std::string& program) {
  if (auto failure = evidence.tests) {
    failure->kind = FailureKind::wrong_output;
    return *failure;
  }
  if (auto failure = evidence.find(recognise_checker)) return *failure;
  if (program == "FileCheck" && !contains(evidence.all, "is empty")) {
    if (auto failure = evidence.find(recognise_rejected_input)) return *failure;
  }
  // What these print is the wrong output itself, which need not be the same at every revision.
  const bool prints_data = has(Words{"diff", "cmp", "grep"}, program);
  const std::string line = prints_data || evidence.signal != 0 ? "" : complaint_in(evidence);
  const std::string ending = evidence.signal != 0 ? "was ended by " + signal_name(evidence.signal)
                                                  : fmt::format("exited with {}", evidence.result.code);
  const bool rejects = RE2::PartialMatch(line, "(?i)error|invalid|illegal|reject") &&
                       !RE2::PartialMatch(line, "(?i)wrong|mismatch|expected \\d");
  return {.kind = rejects ? FailureKind::rejected_output : FailureKind::wrong_output,
          .summary = line.empty()
                         ? fmt::format("the validator {} {}", name_of_validator(step, program), ending)
                         : line,
          .signature = {.message = stable_text(line),
                        .detail = evidence.signal != 0 ? program + " crashes" : program}};
}

std::optional<Failure> failure_of(const Step& step, const Evidence& evidence, const std::string& program) {
  const bool ok = evidence.result.ok();
  if (!ok) throw_if_not_the_toolchain(evidence, program);
  // Whatever follows this warning is about some other processor.
  if (auto failure = recognise_unknown_processor(ok ? evidence.errors : evidence.all);
      failure && !step.validator && !evidence.tests) {
    failure->is_obstacle = ok;
    return failure;
  }
  if (auto failure = runaway(evidence.result, program)) return failure;
  if (step.expect != Expect::success) {
    const bool crashed = !ok && evidence.crashed();
    if (!ok && crashed == (step.expect == Expect::crash)) return std::nullopt;
    if (ok)
      return wrong_output(fmt::format("{} succeeded, and was expected to {}", program,
                                      step.expect == Expect::crash ? "crash" : "fail"));
  }
  if (ok) return recognise_sanitizer(evidence.errors);
  return step.validator ? validator_failure(step, evidence, program) : compiler_failure(evidence, program);
}

// Inside a shell, the compiler is known by its crash report, and another program by what Bash says of it.
std::string program_that_crashed(const Evidence& evidence, const std::string& program) {
  static const RE2 named(R"(: line \d+: +\d+ [A-Z][a-z ]+?(?:: \d+)?(?: {2,}|\(core dumped\) )(\S+))",
                         RE2::Latin1);
  if (!has(Words{"sh", "bash", "dash", "zsh"}, program)) return program;
  if (evidence.has_crash_report() || contains(evidence.all, "internal compiler error")) return "the compiler";
  std::string name = program;
  RE2::PartialMatch(evidence.errors, named, &name);
  return bare_tool_name(name);
}

void add_context(Failure& failure, const Evidence& evidence) {
  Signature& signature = failure.signature;
  std::optional<Failure> diagnostic;
  if (failure.kind != FailureKind::rejected_input && !failure.is_about_output()) {
    diagnostic = recognise_diagnostic(evidence.errors);
    // GCC's passes word their own faults as diagnostics.
    failure.follows_error = diagnostic && diagnostic->rejects_source && pass_in(evidence.errors).empty();
  }
  signature.pass = pass_in(evidence.all);
  signature.frames = frames_in(evidence.all);
  if (failure.kind == FailureKind::crash) {
    if (!signature.frames.empty() && !signature.frames[0].empty()) {
      failure.summary += " in " + signature.frames[0];
    } else if (diagnostic && failure.follows_error && evidence.has_crash_report()) {
      failure.summary += " after " + diagnostic->summary;
    }
    if (!signature.pass.empty()) failure.summary += fmt::format(" while running '{}'", signature.pass);
  }
  failure.summary = shorten(failure.summary, 300);
  failure.output = shorten(trim(evidence.messages()), 8000);
}

}  // namespace

void throw_if_machine_failed(const std::string& program, const ProcessResult& result) {
  if (result.ok()) return;
  if (const auto line = machine_fault_in(result.errors + "\n" + result.output)) blame_machine(program, *line);
}

void throw_if_a_part_was_killed(const std::string& program, const ProcessResult& result) {
  // As dash, bash and make say it. On a Mac they add the signal's number.
  static const RE2 killed(R"((?m)^((?:|.*: line \d+: +\d+ |.*\*\*\* .*\] )Killed(?:: 9)?(?:  .*)?)$)",
                          RE2::Latin1);
  if (std::string line;
      result.ending == Ending::exited && !result.ok() && RE2::PartialMatch(result.errors, killed, &line))
    throw MachineError(
        "a program in {} was killed ({}). The machine may have run out of memory. If the test does that on "
        "purpose, add 2>&1 to it.",
        program, shorten(line, 300));
}

std::string program_not_found(const ProcessResult& result) {
  static const RE2 complaint(R"re(unable to execute command: Executable "([^"]+)" doesn't exist)re",
                             RE2::Latin1);
  std::string name;
  if (!result.ok()) RE2::PartialMatch(result.errors, complaint, &name);
  return name;
}

void restate_hangs(Outcome& outcome, double time_limit) {
  for (Cell& cell : outcome.cells) {
    if (!cell.failure || cell.failure->kind != FailureKind::hang) continue;
    std::string& summary = cell.failure->summary;
    summary = summary.substr(0, summary.rfind(outlasts)) + outlasts + format_duration(time_limit);
  }
}

Failure wrong_output(const std::string& summary) {
  return {.kind = FailureKind::wrong_output, .summary = summary, .signature = {.detail = summary}};
}

std::string printed_by(const ProcessResult& result) {
  std::string errors = without_own_noise(printable(result.errors));
  if (!errors.empty() && !errors.ends_with('\n')) errors += '\n';
  return without_lits_margin(errors + printable(result.output));
}

bool has_finished(const ProcessResult& result, const std::optional<Failure>& failure) {
  if (result.ok()) return !failure || failure->is_about_output();
  if (failure) return false;
  // It has failed as it was expected to, but so does a toolchain that is too old for an option.
  const auto refusal = Evidence(result).find(recognise_rejected_input);
  return !refusal || refusal->rejects_source;
}

std::optional<Failure> classify_step(const Step& step, const ProcessResult& result) {
  const Evidence evidence(result);
  const std::string program = bare_tool_name(step.argv[0]);
  auto failure = failure_of(step, evidence, program);
  if (!failure) return failure;
  add_context(*failure, evidence);
  if (has(std::array{FailureKind::crash, FailureKind::sanitizer}, failure->kind))
    failure->signature.program = program_that_crashed(evidence, program);
  return failure;
}

Failure classify_script(const ProcessResult& result) {
  const Evidence evidence(result);

  if (result.code == 127) throw_if_not_the_toolchain(evidence, "the script");
  const auto stopped = runaway(result, "the script");
  Failure failure = stopped ? *stopped : compiler_failure(evidence, "the script");
  add_context(failure, evidence);
  failure.by_status_alone = !stopped;
  failure.is_obstacle = false;
  return failure;
}

}  // namespace bisect
