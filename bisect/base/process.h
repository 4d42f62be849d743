// Runs a program to its end in a session of its own, so that all it starts can be measured and stopped.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "bisect/base/files.h"
#include "bisect/base/text.h"

namespace bisect {

using Environment = std::map<std::string, std::string>;

// Zero means no limit.
struct ProcessLimits {
  double seconds = 0;
  std::uintmax_t memory_bytes = 0;
  std::uintmax_t output_bytes = 0;
};

struct Command {
  Words argv;
  fs::path folder;
  Environment environment;  // on top of this process's
  Words unset;              // variables of this process that the program does not get
  fs::path input = "/dev/null";
  fs::path output_file;  // standard output is also appended here, whole
  fs::path error_file;   // and standard error here
  ProcessLimits limits;
  std::vector<fs::path> writes_to;                // see disk_space.h
  std::function<void(std::string_view)> on_line;  // each line of standard output
  std::function<void()> on_tick;                  // a few times a second
  std::function<double()> seconds_granted;        // on top of the limit, as it goes on
  bool merge_errors = false;                      // as 2>&1
  bool end_strays = true;                         // stop what the program leaves running
};

enum class Ending { exited, signalled, out_of_time, out_of_memory, too_much_output };

struct ProcessResult {
  Ending ending = Ending::exited;
  int code = 0;        // the exit status or the signal
  std::string output;  // of a long stream, only both ends are kept
  std::string errors;
  double seconds = 0;
  double cpu_seconds = 0;

  [[nodiscard]] bool ok() const { return ending == Ending::exited && code == 0; }
};

// Throws MachineError if the program cannot be started, and Interrupted or DiskFull once it has been stopped.
ProcessResult run_process(const Command& command);

// All of standard output. Throws MachineError unless the program succeeds.
std::string output_of(const Words& argv, const fs::path& folder = {});

// How long this process has waited for the programs that it ran.
double children_wall_seconds();
void count_as_waited(double seconds);

// "SIGSEGV".
std::string signal_name(int signal);

}  // namespace bisect
