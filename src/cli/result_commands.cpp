// list, report, log and schema
#include <CLI/CLI.hpp>
#include <iostream>

#include "bisect/base/error.h"
#include "bisect/model/names.h"
#include "src/cli/commands.h"
#include "src/cli/output.h"
#include "src/driver/git_log.h"
#include "src/driver/home.h"

namespace bisect {
namespace {

std::string list_line(const RunRecord& run, const Home& home) {
  const RunSummary& summary = run.summary;
  Words names;
  Words results;
  for (const auto& recipe : summary.recipes) {
    names.push_back(recipe.name);
    for (const auto& record : recipe.findings) {
      const Finding& finding = record.finding;
      results.push_back(
          name_of(finding.kind) + " " +
          (!finding.revision.empty() ? short_id(finding.revision) : counted(finding.candidates.size(), "candidate")));
    }
  }
  const bool is_running = !FileLock::try_take(home.run_lock(run.id), FileLock::Mode::shared);
  return printable(fmt::format("{:>4}  {}  {:<14}  {:<18}  {}\n", run.id, format_time(run.updated),
                               is_running ? "running" : name_of(summary.outcome),
                               fmt::format("{}", fmt::join(results, ", ")), fmt::join(names, ", ")));
}

void list_runs(const std::string& json) {
  const Home home = Home::from_environment();
  const Store store(home.database());
  const auto runs = store.runs();
  if (!json.empty()) {
    Report reports = Report::array();
    for (const auto& run : runs) reports.push_back(make_report(stored_run(store, run.id)));
    return ReportOutput(json).write(reports, false);
  }
  std::cout << (runs.empty() ? "There are no runs yet.\n"
                             : fmt::format("{:>4}  {:<20}  {:<14}  {:<18}  RECIPE\n", "RUN", "UPDATED",
                                           "OUTCOME", "FINDINGS"));
  for (const auto& run : runs) std::cout << list_line(run, home);
}

}  // namespace

void add_result_commands(CLI::App& app) {
  struct Arguments {
    std::optional<std::int64_t> run;
    std::string json;
    std::string format = "text";
  };
  const auto arguments = std::make_shared<Arguments>();

  CLI::App& list = *app.add_subcommand("list", "List the runs, latest first");
  list.add_option("--json", arguments->json, "Write their reports as one array")->type_name("FILE|-");
  list.callback([arguments] { list_runs(arguments->json); });

  CLI::App& report = *app.add_subcommand("report", "Show a run's result again");
  report.add_option("run", arguments->run, "Its number (default: the latest)");
  auto* json = report.add_option("--json", arguments->json, "Write the JSON report")->type_name("FILE|-");
  report.add_option("--format", arguments->format, "What to print")
      ->check(CLI::IsMember({"text", "json"}))
      ->excludes(json);
  report.callback([arguments] {
    const std::string target = arguments->format == "json" ? "-" : arguments->json;
    ReportOutput(target).write(
        make_report(stored_run(Store(Home::from_environment().database()), arguments->run)), target != "-");
  });

  CLI::App& log = *app.add_subcommand("log", "Print a run's verdicts for `git bisect replay`");
  log.add_option("run", arguments->run, "Its number (default: the latest)");
  log.callback([arguments] {
    const RunRecord run = stored_run(Store(Home::from_environment().database()), arguments->run);
    if (run.summary.repository.empty()) throw UsageError("run {} has no commits.", run.id);
    std::cout << write_git_log(Repository(run.summary.repository), run);
  });

  app.add_subcommand("schema", "Print the report's JSON Schema")->callback([] {
    std::cout << schema_files().at("report.schema.json");
  });
}

}  // namespace bisect
