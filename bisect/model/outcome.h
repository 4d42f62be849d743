// What happened when a recipe ran. An outcome is a fact; a verdict compares it with the bad end's.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace bisect {

enum class FailureKind {
  crash,
  assertion,
  fatal_error,
  verifier,
  sanitizer,
  error,  // a diagnostic, or only an exit status
  hang,
  out_of_memory,
  too_much_output,
  rejected_output,
  wrong_output,
  rejected_input,
  regression,  // of a metric
  warning,     // one that --match asks for
};

// The parts of a failure that stay the same from revision to revision.
struct Signature {
  std::string message;    // without addresses, line numbers and value names
  std::string detail;     // must be equal: the opcode that cannot be selected, the FileCheck line
  std::string condition;  // an assertion's
  std::string file;
  std::string function;
  std::string pass;
  std::vector<std::string> frames;  // innermost first; "" for one without a symbol
  std::string place;                // the file and line of the input that a diagnostic is about
  std::string program;              // the one that crashed
  std::set<std::string> tests;      // those that a test runner says have failed

  bool operator==(const Signature&) const = default;
};

struct Failure {
  FailureKind kind = FailureKind::error;
  std::string summary;
  Signature signature;
  std::string command;           // the step that failed
  std::string output;            // what it printed, shortened
  bool by_status_alone = false;  // a script's: its author has already decided that it is the bug
  bool needs_device = false;     // that step does
  bool is_obstacle = false;      // it spoils the test, and is the bug only if --match asks for it
  bool rejects_source =
      false;                   // a front end's diagnostic, not a refusal of the options or of the IR's syntax
  bool follows_error = false;  // a diagnostic about the source came first, so the input is invalid
  bool is_compared = false;    // only what the steps printed and returned, which the ends must judge
  std::map<std::string, std::string> spellings;  // as `build/bin/llc` or `llc-16` meant the toolchain's `llc`
  size_t step = 0;                               // of the one that failed, from 1; 0 if it is not known
  size_t tests_passed = 0;                       // as far as a test runner says

  // The compiler ran to its end, and what it wrote is at fault.
  [[nodiscard]] bool is_about_output() const {
    return kind == FailureKind::wrong_output || kind == FailureKind::rejected_output;
  }

  // It was stopped at a limit. Which limit comes first depends on the build's speed.
  [[nodiscard]] bool is_runaway() const {
    return kind == FailureKind::hang || kind == FailureKind::out_of_memory ||
           kind == FailureKind::too_much_output;
  }

  // LLVM's verifier has refused the input. A later one may have learnt to, and an earlier one be too old.
  [[nodiscard]] bool finds_input_invalid() const {
    return kind == FailureKind::rejected_input && summary.starts_with("the input cannot be verified");
  }

  // A crash, a hang or the like, which no input excuses.
  [[nodiscard]] bool is_breakdown() const;
};

enum class CellStatus { passed, failed, skipped };

// One combination of a recipe's parameters. A recipe without a matrix has one cell, named "".
struct Cell {
  std::string name;
  CellStatus status = CellStatus::passed;
  std::optional<Failure> failure;  // when failed; when passed, it is one only if it is the one sought
  std::string reason;              // when skipped, or when steps were left out
  double seconds = 0;
  std::map<std::string, double> metrics;
  std::vector<std::string> not_run;   // steps that were left out for want of a device
  std::string warnings;               // the diagnostics of the steps that passed, one a line
  bool is_without_toolchain = false;  // it was skipped because none of the toolchain's programs started
  std::string helper;  // it was skipped for want of this program of the project, which could be built
  std::set<size_t> finished_steps;  // those that got through their input, numbered as `Failure::step` is
  std::string printed;              // both streams of the step that failed, for --match
  size_t metric_lines = 0;          // how often the metric that is judged was printed
  size_t compiles = 0;              // how often a compiler of the toolchain was seen to start
};

struct Outcome {
  std::vector<Cell> cells;
  double time_limit = 0;

  // The state of each of the user's files that the outcome rests on, by absolute path. The recipe's own
  // inputs are not among them.
  std::map<std::string, std::string> files_read;
  std::set<std::string> files_opened;  // what a report needs from the user's folder, by its name there

  // As `files_read`, of those whose edit would change what is being tested. It is not stored.
  std::map<std::string, std::string> files_needed;

  [[nodiscard]] bool timed_out() const;

  // The sum over the cells, or for memory the most; nothing unless every one has passed and has it.
  [[nodiscard]] std::optional<double> metric(const std::string& name) const;

  [[nodiscard]] double seconds() const;

  // Zero if every cell was stopped or skipped.
  [[nodiscard]] double slowest_finished_cell() const;
};

}  // namespace bisect
