// list, report, verify, log and schema
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "bisect/base/error.h"

#include <fmt/ranges.h>

#include "bisect/model/names.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/output.h"
#include "src/cli/running.h"
#include "src/manual/git_log.h"
#include "src/report/content.h"
#include "src/report/formats.h"
#include "src/share/verify.h"

namespace bisect {
namespace {

constexpr const char* list_columns = "{:>4}  {:<20}  {:<14}  {:<26}  {}\n";

struct ResultArguments {
  std::optional<std::int64_t> run;
  std::string source;
  std::string json;
  std::string format;
  std::string output;
  PostOptions post;
  RunArguments here;  // how `verify` builds on this machine
  bool yes = false;
};

const std::map<std::string, std::function<std::string(const Report&)>>& report_formats() {
  static const std::map<std::string, std::function<std::string(const Report&)>> formats{
      {"text", report_text}, {"json", report_json}, {"markdown", report_markdown}, {"html", report_html}};
  return formats;
}

bool is_running(const Home& home, std::int64_t run) {
  return !FileLock::try_take(home.run_lock(run), FileLock::Mode::shared);
}

Report current_report(const Home& home, const Store& store, std::optional<std::int64_t> id) {
  const RunRecord run = stored_run(store, id);
  const Report report = shared_report(store, run);
  return is_running(home, run.id) ? as_live(report) : report;
}

// What it has found, and how far it has got if it has not finished.
std::string result_words(const RunRecord& run) {
  Words results;
  for (const auto& recipe : run.summary.recipes) {
    for (const auto& record : recipe.findings) {
      const Finding& finding = record.finding;
      results.push_back((record.is_lead ? "lead" : name_of(finding.kind)) + " " +
                        (!finding.revision.empty() ? short_id(finding.revision)
                                                   : counted(finding.candidates.size(), "candidate")));
    }
    if (recipe.lead) results.push_back("lead " + short_id(recipe.lead->finding.revision));
  }
  if (run.summary.outcome >= RunOutcome::interrupted) {
    const size_t recipes = run.summary.recipes.size();
    if (recipes > 1)
      results.push_back(fmt::format("recipe {} of {}", run.summary.progress.recipe + 1, recipes));
    results.push_back(progress_words(make_report(run)));
    std::erase(results, "");
  }
  return fmt::format("{}", fmt::join(results, ", "));
}

std::string list_line(const RunRecord& run, const Home& home) {
  Words names;
  for (const auto& recipe : run.summary.recipes) names.push_back(recipe.name);
  return printable(fmt::format(list_columns, run.id, format_time(run.updated),
                               is_running(home, run.id) ? "running" : name_of(run.summary.outcome),
                               result_words(run), fmt::join(names, ", ")));
}

void list_runs(const std::string& json) {
  const Home home = Home::from_environment();
  const Store store(home.database());
  const auto runs = store.runs();
  if (!json.empty()) {
    Report reports = Report::array();
    for (const auto& run : runs) reports.push_back(current_report(home, store, run.id));
    return ReportOutput(json).write(reports, "");
  }
  std::cout << (runs.empty() ? "There are no runs yet.\n"
                             : fmt::format(list_columns, "RUN", "UPDATED", "OUTCOME", "FINDINGS", "RECIPE"));
  for (const auto& run : runs) std::cout << list_line(run, home);
}

void blaming_the_file(const std::string& file, const std::function<void()>& work) try {
  work();
} catch (const Report::exception& error) {
  throw UsageError("{} does not follow the report's schema: {}", file, error.what());
}

std::string format_of(const ResultArguments& arguments) {
  static const std::map<fs::path, std::string> by_suffix{
      {".html", "html"}, {".md", "markdown"}, {".json", "json"}};
  const auto named = by_suffix.find(fs::path(arguments.output).extension());
  return !arguments.format.empty() ? arguments.format : named == by_suffix.end() ? "text" : named->second;
}

// A terminal gets only the answer, unless a format is named.
std::string text_to_show(const ResultArguments& arguments, const Report& report, bool is_stored,
                         const ReportOutput& output) {
  if (arguments.json == "-") return "";
  const bool is_for_terminal =
      arguments.format.empty() && arguments.output.empty() && isatty(STDOUT_FILENO) == 1;
  if (is_for_terminal && is_stored) return output.summary_of(report);
  if (is_for_terminal && !is_only_verdicts(report))
    return answer_text(report, "For the whole report, add --format text.", output.screen());
  const std::string format = format_of(arguments);
  if (format == "text" || format == "json") return report_formats().at(format)(report);
  return report_formats().at(format)(for_publishing(report, arguments.post.build_command));
}

void show_report(const ResultArguments& arguments) {
  check_post(arguments.post);
  const std::string& source = arguments.source;
  const bool is_stored = source.size() < 10 && source.find_first_not_of("0123456789") == std::string::npos;
  Report report;
  if (is_stored) {
    const Home home = Home::from_environment();
    report = current_report(home, Store(home.database()),
                            source.empty() ? std::nullopt : std::optional(std::stoll(source)));
  } else {
    report = read_report(source);
  }
  const ReportOutput output(arguments.json);
  const std::string text = text_to_show(arguments, report, is_stored, output);
  if (!arguments.output.empty()) write_named_file(arguments.output, text);
  output.write(report, arguments.output.empty() ? text : "");
  post_report(arguments.post, report);
}

int verify_report(const ResultArguments& arguments) {
  const ReportOutput output(arguments.json);
  const auto claims = claims_in(read_report(arguments.source), with_build_options(arguments.here),
                                arguments.here.sources, Home::from_environment());
  for (const auto& claim : claims) std::cerr << describe_claim(claim);
  if (!arguments.yes) {
    std::cerr << "These commands come from the report, and would run as you. Run them? [y/N] " << std::flush;
    if (!has(Words{"y", "yes"}, lower_case(trim(read_answer()))))
      throw UsageError("nothing was run. Give --yes to run without being asked.");
  }
  RunEnding ending;
  std::string summary;
  for (const auto& claim : claims) {
    restore_surroundings(claim.request);
    ending = run_to_end(
        {}, [&](Store& /*store*/) { return claim.request; },
        [&](const RunEnding& end) {
          if (!end.is_whole) output.write(end.report, summary);
        });
    if (!ending.is_whole) return ending.status;
    const std::string objection = objection_to(claim, ending.record);
    summary += printable(fmt::format(
        "{} {} is the {}. {}\n", objection.empty() ? "Confirmed:" : "It could not be confirmed that",
        short_id(claim.finding.at("revision")), claim.finding.at("kind").get<std::string>(), objection));
    for (const Report* inside :
         objection.empty() ? named_inside(claim.finding) : std::vector<const Report*>{})
      summary += printable(fmt::format("Confirmed inside it: {}.\n", short_id(inside->at("revision"))));
    if (objection.empty()) continue;
    ending.report.update(
        {{"outcome", "not-reproduced"}, {"message", objection}, {"findings", Report::array()}});
    ending.status = exit_ends;
    break;
  }
  output.write(ending.report, summary);
  return ending.status;
}

}  // namespace

void add_result_commands(CLI::App& app, Program& program) {
  const auto arguments = std::make_shared<ResultArguments>();

  CLI::App& list = *app.add_subcommand("list", "List the runs, latest first");
  add_value(list, "--json FILE|-", arguments->json, "Write their reports as one array");
  list.callback([arguments] { list_runs(arguments->json); });

  CLI::App& report =
      *app.add_subcommand("report", "Show a run's result again, or a saved report in another form");
  add_value(report, "run RUN|FILE", arguments->source,
            "Its number (default: the latest), or a report as JSON or Markdown");
  auto* json = add_value(report, "--json FILE|-", arguments->json, "Write the JSON report");
  add_value(report, "--format text|json|markdown|html", arguments->format,
            "What to print (default: text, or on a terminal only the answer)")
      ->check(CLI::IsMember(report_formats()).description(""))
      ->excludes(json);
  add_value(report, "-o,--output FILE", arguments->output, "Write that to a file")->excludes(json);
  add_post_options(report, arguments->post);
  report.callback([arguments] { blaming_the_file(arguments->source, [&] { show_report(*arguments); }); });

  CLI::App& verify = *app.add_subcommand("verify", "Test a report's findings again, here");
  add_value(verify, "file FILE", arguments->source, "A report as JSON, or the Markdown that holds it")
      ->required();
  add_value(verify, "--repo DIR", arguments->here.request.repository,
            "This machine's clone (default: the current one)");
  add_build_options(verify, arguments->here);
  add_writable_option(verify);
  verify.add_flag("-y,--yes", arguments->yes, "Run the report's commands without asking");
  add_value(verify, "--json FILE|-", arguments->json, "Write the report of the last finding that is tested");
  verify.callback([arguments, &program] {
    blaming_the_file(arguments->source, [&] { program.status = verify_report(*arguments); });
  });

  CLI::App& log = *app.add_subcommand("log", "Print a run's verdicts for `git bisect replay`");
  add_value(log, "run RUN", arguments->run, "Its number (default: the latest)");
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
