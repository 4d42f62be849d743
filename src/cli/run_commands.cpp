// run, check and resume
#include <CLI/CLI.hpp>
#include <iostream>

#include "bisect/base/error.h"
#include "bisect/model/names.h"
#include "builders/registry.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/output.h"
#include "src/driver/session.h"

namespace bisect {
namespace {

struct RunArguments {
  Request request;
  Invocation invocation;
  Words recipes;
  std::string script;
  std::string validate;
  Words definitions;
  std::string find = "implied";
  std::string strategy = "plan";
  std::string metric;
  std::string json;
  std::optional<std::int64_t> run;
};

int exit_status_of(RunOutcome outcome) {
  if (outcome == RunOutcome::ambiguous) return exit_ambiguous;
  return outcome == RunOutcome::not_reproduced ? exit_ends : exit_ok;
}

// Every way of ending but a usage error leaves a report, even if the store cannot be had.
int run_and_report(const RunArguments& arguments, const std::function<Request(Store&)>& make_request) {
  const ReportOutput output(arguments.json);
  std::optional<Store> store;
  RunRecord record;
  int status = exit_ok;
  try {
    const Home home = Home::from_environment();
    const Request request = make_request(store.emplace(home.database()));
    // A dry run must not replace the record of the real one.
    record.id =
        store->open_run(request.key() + (arguments.invocation.dry_run ? "-dry" : ""), request.to_bytes());
    Console console;
    carry_out_run(request, record.id, arguments.invocation, home, *store, console);
  } catch (const std::exception& error) {
    status = explain_exception();
    if (status == exit_usage) {
      if (record.id != 0) store->drop_run_without_probes(record.id);
      return status;
    }
    record.summary = {.outcome = status == exit_machine ? RunOutcome::error : RunOutcome::interrupted,
                      .message = error.what()};
    if (record.id != 0)
      std::cerr << fmt::format("Finished verdicts are kept. To go on: bisect resume {}\n", record.id);
  }
  if (record.id != 0) {
    const RunSummary ending = record.summary;
    record = store->run(record.id).value();
    if (status == exit_machine)
      std::tie(record.summary.outcome, record.summary.message) = std::tie(ending.outcome, ending.message);
  }
  output.write(make_report(record), status == exit_ok);
  return status == exit_ok ? exit_status_of(record.summary.outcome) : status;
}

bool can_only_be_program(const std::string& word) {
  return word.find_first_of("./") == std::string::npos && !is_file(word) && !is_folder(word) &&
         nearest(word, library_names()).empty();
}

Request request_from(const RunArguments& arguments, Words command) {
  if (!arguments.metric.empty())
    throw UsageError("--metric is not available in this release. Use --validate with a threshold.");
  Request request = arguments.request;
  request.find = parse_name<Find>(arguments.find).value();
  request.strategy = parse_name<Strategy>(arguments.strategy).value();
  for (const auto& definition : arguments.definitions) {
    if (!contains(definition, "=")) throw UsageError("-D{0} has no value. Write -D{0}=ON.", definition);
    request.build.cmake_options.push_back("-D" + definition);
  }
  // Wrappers tend to swallow the `--`, and a command without options does not need it.
  Words recipes = arguments.recipes;
  if (command.empty() && arguments.script.empty() && !recipes.empty() && can_only_be_program(recipes[0]))
    std::swap(command, recipes);
  std::vector<RecipeSource> sources;
  for (const auto& recipe : recipes)
    sources.push_back({recipe, command, arguments.script, arguments.validate});
  if (sources.empty()) sources.push_back({"", command, arguments.script, arguments.validate});
  return complete_request(std::move(request), sources);
}

Request request_to_resume(const RunArguments& arguments, Store& store) {
  std::optional<std::int64_t> id = arguments.run;
  for (const auto& run : id ? std::vector<RunRecord>{} : store.runs()) {
    if (!id && (run.summary.outcome == RunOutcome::interrupted || run.summary.outcome == RunOutcome::error))
      id = run.id;
  }
  if (!id && store.runs().empty())
    throw UsageError("there is no run to resume. Start one with `bisect run`.");
  Request request = Request::from_bytes(store.request_of(stored_run(store, id).id));
  restore_surroundings(request);
  return request;
}

// An option that may be repeated, and takes one word each time.
void add_list(CLI::App& group, const std::string& name, Words& list, const std::string& type,
              const std::string& help) {
  group.add_option(name, list, help)->type_name(type)->allow_extra_args(false);
}

void add_json_option(CLI::App& command, RunArguments& arguments) {
  command
      .add_option("--json", arguments.json, "Write the report; with -, standard output holds nothing else")
      ->type_name("FILE|-");
}

void add_shared_options(CLI::App& command, RunArguments& arguments) {
  Request& request = arguments.request;
  const CLI::Validator not_empty(
      [](const std::string& text) { return trim(text).empty() ? "it is empty" : ""; }, "");
  command.add_option("recipe", arguments.recipes,
                     "A shipped recipe, a recipe folder or .toml file, or a test with RUN: lines");
  command.add_option("--script", arguments.script, "A `git bisect run` script, run in the checkout")
      ->type_name("FILE");
  command
      .add_option("--validate", arguments.validate, "Runs when the command succeeds; non-zero is a failure")
      ->type_name("COMMAND");
  command
      .add_option("--repo", request.repository,
                  "The repository, which is only read (default: the current one)")
      ->type_name("DIR");
  command.add_option("--good", request.good, "A revision without the failure")
      ->type_name("REV")
      ->check(not_empty);
  command.add_option("--bad", request.bad, "A revision with the failure; what it shows defines \"bad\"")
      ->type_name("REV")
      ->check(not_empty);
  command.add_flag("--releases", request.releases, "Use the installed LLVM releases");
  add_list(command, "--toolchain", request.toolchains, "PREFIX", "Use the toolchain installed there");
  command
      .add_option("--timeout", request.timeout,
                  "Past it, a run is a hang (default: derived from measured runs)")
      ->type_name("SECONDS")
      ->check(CLI::Validator(
          [](const std::string& text) {
            return std::strtod(text.c_str(), nullptr) > 0 ? "" : "give seconds above zero";
          },
          ""));
  auto* match = command.add_option("--match", request.match, "A failure is bad if its output matches")
                    ->type_name("REGEX");
  command.add_flag("--any-failure", request.any_failure, "Every failure is bad, not only the bad end's")
      ->excludes(match);
  command.add_option("--metric", arguments.metric)->group("");
  command.add_flag("--fresh", arguments.invocation.fresh, "Test again what earlier runs have tested");
  add_json_option(command, arguments);

  BuildOptions& build = request.build;
  command
      .add_option(
          "--builder", build.builder,
          fmt::format("{} (default: recognised from the repository)", fmt::join(builder_names(), ", ")))
      ->type_name("NAME");
  command.add_option("--build-command", build.command, "For the script and prebuilt builders")
      ->type_name("COMMAND");
  add_list(command, "-D", arguments.definitions, "NAME=VALUE", "Set a CMake variable");
  add_list(command, "--cmake-option", build.cmake_options, "OPTION", "Pass any option to CMake");
  add_list(command, "--target", build.targets, "NAME", "Also build this target");
  command.add_option("--profile", build.profile, "Default: fast, then optimised if the bad end passes")
      ->check(CLI::IsMember({"fast", "optimised", "release"}));
  command.add_option("--launcher", build.launcher, "Run compiles through this, as in: distcc")
      ->type_name("COMMAND");
  command.add_option("-j,--jobs", build.jobs, "Compiles at once (default: by cores and memory)")
      ->type_name("N");
  command.footer("The command to test goes after --, as in: -- llc -mtriple=amdgcn crash.ll");
}

}  // namespace

void add_run_commands(CLI::App& app, Program& program) {
  const auto arguments = std::make_shared<RunArguments>();
  const auto start = [arguments, &program](bool check_only) {
    arguments->request.check_only = check_only;
    program.status = run_and_report(
        *arguments, [&](Store& /*store*/) { return request_from(*arguments, program.command); });
  };

  CLI::App& run =
      *app.add_subcommand("run", "Find the commit; the same command again resumes")->callback([start] {
        start(false);
      });
  add_shared_options(run, *arguments);
  run.add_option("--find", arguments->find, "Default: what the order of the two ends implies")
      ->check(CLI::IsMember({"cause", "fix", "both", "all"}));
  run.add_option("--strategy", arguments->strategy, "halve: by commit count, as git does")
      ->check(CLI::IsMember({"plan", "halve"}));
  run.add_flag("--dry-run", arguments->invocation.dry_run,
               "Show the plan and the top suspects; build nothing");

  add_shared_options(*app.add_subcommand("check", "Give one verdict for each toolchain, without searching")
                          ->callback([start] { start(true); }),
                     *arguments);

  CLI::App& resume = *app.add_subcommand("resume", "Go on with a run");
  resume.add_option("run", arguments->run, "Its number (default: the latest that has not finished)");
  add_json_option(resume, *arguments);
  resume.callback([arguments, &program] {
    program.status =
        run_and_report(*arguments, [&](Store& store) { return request_to_resume(*arguments, store); });
  });
}

}  // namespace bisect
