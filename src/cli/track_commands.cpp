// track, status and dashboard
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "bisect/base/error.h"
#include "bisect/base/interrupt.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/output.h"
#include "src/cli/run_options.h"
#include "src/report/masking.h"
#include "src/report/suite.h"
#include "src/share/dashboard.h"
#include "src/share/github.h"
#include "src/share/suite_posts.h"
#include "src/track/pass.h"

namespace bisect {
namespace {

constexpr const char* usual_config = "track.toml";

struct TrackArguments {
  std::string config;
  std::string json;
  std::string dashboard;
  bool once = false;
  BuildCommand build_command = BuildCommand::left_out;
  std::optional<std::int64_t> number;
  std::string name;
  std::optional<std::string> issue;
  std::optional<bool> expected;

  [[nodiscard]] fs::path config_file() const { return config.empty() ? usual_config : config; }
};

// Without a configuration at hand, the suite that was tracked last.
SuiteState stored_suite(const Store& store, const TrackArguments& arguments) {
  const TrackingStore tracked(store.database());
  const Words suites = tracked.suites();
  const bool is_named = !arguments.config.empty() || is_file(usual_config);
  const auto state = is_named         ? tracked.state(suite_name(arguments.config_file()))
                     : suites.empty() ? std::nullopt
                                      : tracked.state(suites[0]);
  if (!state && !suites.empty())
    throw UsageError(
        "this suite has not been tracked yet. These have: {}. To go on with one, make that its `name`.",
        fmt::join(suites, ", "));
  if (!state)
    throw UsageError("nothing has been tracked yet. Start with: bisect track --config {} --once",
                     shell_quote(arguments.config_file().string()));
  if (!is_named && suites.size() > 1)
    std::cerr << printable(fmt::format("This is {}. --config chooses another suite.\n", suites[0]));
  return *state;
}

Report suite_report(const Store& store, const SuiteState& state) {
  return without_secrets(make_suite_report(state, TrackingStore(store.database()).annotations(state.name)));
}

Report report_of_pass(const Store& store, const std::string& suite, int status, const std::string& message) {
  Report report =
      suite_report(store, TrackingStore(store.database()).state(suite).value_or(SuiteState{suite}));
  if (status != exit_ok) {
    report["outcome"] = status == exit_machine ? "error" : "interrupted";
    report["message"] = without_secrets(message);
  }
  if (status > exit_signal) std::cerr << "Finished verdicts are kept. The same command goes on.\n";
  return report;
}

// Like a run, a pass leaves a report however it ends, but for a usage error.
int track_once(const TrackArguments& arguments, const ReportOutput& output, double& interval) {
  const Home home = Home::from_environment();
  Store store(home.database());
  const TrackConfig config = read_track_config(arguments.config_file(), store);
  interval = config.interval;
  Console console;
  if (config.github.comments || !config.github.repository.empty())
    GitHub(config.github.api_url, console);  // needs a token
  const FileLock lock = lock_suite(home, config.name, console);
  Tracking tracking{config, home, store, console};
  const Stopwatch watch;
  int status = exit_ok;
  std::string message;
  const auto attempt = [&](const std::function<void()>& work) {
    try {
      const LastWords last_words([&] {
        std::cerr << "\n";  // below the status line
        Report report = report_of_pass(Store(home.database()), config.name, exit_signal + pending_interrupt(),
                                       "interrupted");
        report["cost"] = cost_report({.seconds = watch.seconds()});
        output.write(report, "");
      });
      work();
    } catch (const std::exception& error) {
      console.clear();
      status = std::max(status, explain_exception());
      if (message.empty()) message = error.what();
    }
  };
  attempt([&] { run_pass(tracking); });
  // A pass that was cut short may have changed more than it has stored.
  tracking.state = tracking.tracked.state(config.name).value_or(SuiteState{config.name});
  if (status <= exit_machine) attempt([&] { post_regressions(tracking, arguments.build_command); });
  if (status == exit_usage) return status;
  Report report = report_of_pass(store, config.name, status, message);
  tracking.cost.seconds = watch.seconds();
  report["cost"] = cost_report(tracking.cost);
  console.clear();
  output.write(report, status == exit_ok ? suite_text(report, output.screen()) : "");
  if (!arguments.dashboard.empty() && tracking.state.tips > 0)
    write_dashboard(home, tracking.state, arguments.dashboard, arguments.build_command);
  return status;
}

// Once it is under way, a fault or a slip in the configuration costs one pass, not the watch.
int track(const TrackArguments& arguments) {
  const ReportOutput output(arguments.json);
  double interval = 0;
  int status = track_once(arguments, output, interval);
  while (!arguments.once && status < exit_signal) {
    sleep_unless_interrupted(interval);
    try {
      status = track_once(arguments, output, interval);
    } catch (const std::exception&) {
      status = explain_exception();
    }
  }
  return status;
}

SuiteState suite_with_regression(const Store& store, const TrackArguments& arguments) {
  SuiteState state = stored_suite(store, arguments);
  if (std::ranges::none_of(state.regressions, [&](auto& one) { return one.id == arguments.number; }))
    throw UsageError("there is no regression {}. `bisect status` shows their numbers.",
                     arguments.number.value_or(0));
  return state;
}

void close_regression(const TrackArguments& arguments) {
  const Home home = Home::from_environment();
  const Store store(home.database());
  const TrackConfig config = read_track_config(arguments.config_file(), store);
  Console console;
  const FileLock lock = lock_suite(home, config.name, console);
  SuiteState state = suite_with_regression(store, arguments);
  close_by_hand(state, config, arguments.number.value());
  TrackingStore(store.database()).save(state);
  std::cout << fmt::format("Closed regression {}.\n", arguments.number.value());
}

void note_regression(const TrackArguments& arguments) {
  const Store store(Home::from_environment().database());
  const SuiteState state = suite_with_regression(store, arguments);
  if (!arguments.issue && !arguments.expected)
    throw UsageError("give --issue URL, --expected or --unexpected.");
  if (!arguments.issue.value_or("").empty()) check_issue_url(*arguments.issue);
  TrackingStore(store.database()).annotate(state.name, arguments.number.value(), [&](Annotation& annotation) {
    if (arguments.issue) annotation = {*arguments.issue, annotation.expected};
    if (arguments.expected) annotation.expected = arguments.expected;
  });
}

}  // namespace

void add_track_commands(CLI::App& app, Program& program) {
  const auto arguments = std::make_shared<TrackArguments>();
  const auto add = [&](CLI::App& parent, const std::string& name, const std::string& help) -> CLI::App& {
    CLI::App& command = *parent.add_subcommand(name, help);
    add_value(command, "--config FILE", arguments->config, "The suite (default: track.toml)");
    return command;
  };

  CLI::App& watch = add(app, "track", "Watch a branch with a suite of checks, and bisect what changes");
  watch.add_flag("--once", arguments->once, "Make one pass and stop");
  add_value(watch, "--json FILE|-", arguments->json, "Write the suite's state after each pass");
  add_value(watch, "--dashboard DIR", arguments->dashboard, "Write the dashboard after each pass");
  add_publish_option(watch, arguments->build_command);
  watch.callback([arguments, &program, &watch] {
    if (watch.get_subcommands().empty()) program.status = track(*arguments);
  });

  CLI::App& adopt = add(watch, "add", "Add a finished run's recipe to the suite, so that its fix is found");
  add_value(adopt, "run RUN", arguments->number, "Its number (default: the latest)");
  add_value(adopt, "--name NAME", arguments->name, "The check's name (default: the recipe's)");
  adopt.callback([arguments] {
    const Store store(Home::from_environment().database());
    for (const auto& name : add_run_to_config(arguments->config_file(), store,
                                              stored_run(store, arguments->number), arguments->name))
      std::cout << printable(fmt::format("Added '{}' to {}.\n", name, arguments->config_file().string()));
  });

  CLI::App& note = add(watch, "note", "Attach an issue to a regression, or mark it as expected");
  add_value(note, "regression N", arguments->number, "Its number")->required();
  add_value(note, "--issue URL", arguments->issue, "An empty one takes it off");
  auto* expected = note.add_flag_callback(
      "--expected", [arguments] { arguments->expected = true; },
      "It stays open, but is shown last and is not posted");
  note.add_flag_callback(
          "--unexpected", [arguments] { arguments->expected = false; }, "Take --expected back")
      ->excludes(expected);
  note.callback([arguments] { note_regression(*arguments); });

  CLI::App& close = add(watch, "close", "Close a regression whose check was removed, or no longer runs");
  add_value(close, "regression N", arguments->number, "Its number")->required();
  close.callback([arguments] { close_regression(*arguments); });

  CLI::App& status = add(app, "status", "Show a tracked suite's regressions and checks");
  add_value(status, "--json FILE|-", arguments->json, "Write them as JSON");
  status.callback([arguments] {
    const Store store(Home::from_environment().database());
    const Report report = suite_report(store, stored_suite(store, *arguments));
    const ReportOutput output(arguments->json);
    output.write(report, arguments->json == "-" ? "" : suite_text(report, output.screen()));
  });

  CLI::App& dashboard = add(app, "dashboard", "Write a tracked suite as static HTML");
  add_value(dashboard, "dir DIR", arguments->dashboard, "Where to write it")->required();
  add_publish_option(dashboard, arguments->build_command);
  dashboard.callback([arguments] {
    const Home home = Home::from_environment();
    const Store store(home.database());
    std::cout << write_dashboard(home, stored_suite(store, *arguments), arguments->dashboard,
                                 arguments->build_command)
                     .string()
              << "\n";
  });
}

}  // namespace bisect
