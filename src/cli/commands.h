// The command line. Each function adds its commands; a command's callback sets the exit status.
#pragma once

#include <CLI/App.hpp>

#include "bisect/base/text.h"

namespace bisect {

enum ExitStatus : int {
  exit_ok = 0,
  exit_machine = 1,
  exit_usage = 2,
  exit_ambiguous = 3,
  exit_ends = 4,
  exit_signal = 128
};

struct Program {
  Words command;  // what follows `--`
  int status = exit_ok;
};

void add_run_commands(CLI::App& app, Program& program);
void add_result_commands(CLI::App& app, Program& program);
void add_recipe_commands(CLI::App& app, Program& program);
void add_track_commands(CLI::App& app, Program& program);
void add_fleet_commands(CLI::App& app, Program& program);
void add_archive_commands(CLI::App& app, Program& program);
void add_cache_command(CLI::App& app);
void add_doctor_command(CLI::App& app, Program& program);
void add_manual_commands(CLI::App& app);

// `usage` is the option's names, a space, and what the help calls its value: "-j,--jobs N". An option that
// fills a list may be repeated, and takes one word each time.
template <typename Value>
CLI::Option* add_value(CLI::App& command, const std::string& usage, Value& value, const std::string& help) {
  const size_t space = usage.find(' ');
  CLI::Option* option =
      command.add_option(usage.substr(0, space), value, help)->type_name(usage.substr(space + 1));
  return usage.starts_with('-') ? option->allow_extra_args(false) : option;
}

// Tells the user about the exception that is being handled, and gives its exit status.
int explain_exception();

}  // namespace bisect
