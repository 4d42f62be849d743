// The whole program. Errors from every layer end here.
#include <CLI/CLI.hpp>
#include <iostream>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "bisect/base/interrupt.h"
#include "bisect/base/memory_meter.h"
#include "bisect/base/secrets.h"
#include "bisect/base/watchdog.h"
#include "bisect/history/partial_clone.h"
#include "bisect/history/repository.h"
#include "recipes/front_ends/stand_in.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/explain/failing_case.h"
#include "src/explain/switch.h"
#include "src/share/github.h"
#include "src/store/home.h"

namespace bisect {
namespace {

void refuse_unknown_words(const CLI::App& app) {
  const auto commands = app.get_subcommands();
  const CLI::App& scope = commands.empty() ? app : *commands[0];
  const Words unknown = app.remaining(true);
  if (unknown.empty()) return;
  Words known;
  for (const auto* option : scope.get_options()) known.push_back(option->get_name());
  for (const auto* command : scope.get_subcommands({})) known.push_back(command->get_name());
  const std::string word = unknown[0].substr(0, unknown[0].find('='));
  const std::string hint = suggestion(word, known);
  throw UsageError("'{}' is not understood.{}{} See: bisect {}--help", word, hint,
                   hint.empty() && scope.get_option_no_throw("--script") != nullptr
                       ? " The command to test goes after --."
                       : "",
                   commands.empty() ? "" : scope.get_name() + " ");
}

int run_program(Words arguments) {
  if (!arguments.empty() && arguments[0] == memory_meter_word)
    return run_memory_meter({arguments.begin() + 1, arguments.end()});
  if (!arguments.empty() && arguments[0] == switch_word)
    return run_switched_call({arguments.begin() + 1, arguments.end()});
  if (!arguments.empty() && arguments[0] == front_end_word)
    return run_front_end_call({arguments.begin() + 1, arguments.end()});
  take_github_token();
  forget_enclosing_repository();
  start_watchdog();
  adopt_orphans();
  catch_interrupts();
  keep_fetched_objects_in([] { return Home::from_environment().fetched_objects(); });
  Program program;
  if (const auto dashes = std::find(arguments.begin(), arguments.end(), "--"); dashes != arguments.end()) {
    program.command.assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  CLI::App app("Finds the commit that introduced or fixed a compiler failure.", "bisect");
  app.set_version_flag("--version", "bisect " BISECT_VERSION);
  app.require_subcommand(0, 1);
  add_run_commands(app, program);
  add_result_commands(app, program);
  add_track_commands(app, program);
  add_fleet_commands(app, program);
  add_recipe_commands(app, program);
  add_archive_commands(app, program);
  add_cache_command(app);
  add_doctor_command(app, program);
  add_manual_commands(app);
  // Last, or every command would inherit it.
  app.footer(
      "Example:\n  bisect run --repo ~/llvm-project --good 15 --bad main -- llc -mtriple=amdgcn crash.ll");
  if (arguments.size() == 3 && arguments[0] == reduction_test_word)
    return run_reduction_test(arguments[1], arguments[2]) ? exit_ok : exit_machine;
  try {
    std::reverse(arguments.begin(), arguments.end());
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    refuse_unknown_words(app);
    throw UsageError("{}", error.what());
  }
  if (!app.get_subcommands().empty()) return program.status;
  std::cerr << app.help();
  return exit_usage;
}

}  // namespace

int explain_exception() {
  try {
    throw;
  } catch (const Interrupted& interrupted) {
    return exit_signal + interrupted.signal();
  } catch (const std::bad_alloc&) {
    std::cerr << "bisect: there is not enough memory. Free some, or raise the limit of `ulimit -v`.\n";
    return exit_machine;
  } catch (const std::exception& error) {
    std::cerr << "bisect: " << printable(masked(error.what())) << "\n";
    return dynamic_cast<const UsageError*>(&error) != nullptr ? exit_usage : exit_machine;
  }
}

}  // namespace bisect

int main(int argc, char** argv) {
  try {
    return bisect::run_program({argv + 1, argv + argc});
  } catch (...) {
    return bisect::explain_exception();
  }
}
