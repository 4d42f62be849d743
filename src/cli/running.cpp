#include "src/cli/running.h"

#include <iostream>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/output.h"
#include "src/report/markdown.h"
#include "src/report/phrases.h"
#include "src/report/secrets.h"
#include "src/share/github.h"
#include "src/share/portable.h"

namespace bisect {
namespace {

int exit_status_of(RunOutcome outcome) {
  if (outcome == RunOutcome::ambiguous) return exit_ambiguous;
  return outcome == RunOutcome::not_reproduced ? exit_ends : exit_ok;
}

// Never over a file that holds something else.
void save_reduced(const RunRecord& record, const fs::path& chosen) {
  for (const auto& recipe : record.summary.recipes) {
    const auto& reduced = recipe.explained.reduced;
    if (!reduced) continue;
    const fs::path input = fs::path(replace_all(reduced->input, ".txt", "")).filename();
    fs::path file = chosen;
    for (int n = 1; file.empty() || (chosen.empty() && is_file(file) && read_file(file) != reduced->content);
         ++n)
      file = fmt::format("{}.reduced{}{}", input.stem().string(), n == 1 ? "" : std::to_string(n),
                         input.extension().string());
    write_file(fs::absolute(file), reduced->content);
    std::cerr << fmt::format("Wrote {}.\n", file.string());
  }
}

}  // namespace

RunEnding run_to_end(const Invocation& invocation, const std::function<Request(Store&)>& make_request) {
  std::optional<Store> store;
  RunEnding ending;
  RunRecord& record = ending.record;
  try {
    const Home home = Home::from_environment();
    const Request request = make_request(store.emplace(home.database()));
    // A dry run must not replace the record of the real one.
    record.id = store->open_run(request.key() + (invocation.dry_run ? "-dry" : ""), request.to_bytes());
    Console console;
    ending.errands = carry_out_run(request, record.id, invocation, home, *store, console);
    ending.is_whole = true;
  } catch (const std::exception& error) {
    ending.status = explain_exception();
    if (ending.status == exit_usage) {
      if (record.id != 0) store->drop_run_without_probes(record.id);
      return ending;
    }
    record.summary = {.outcome = ending.status == exit_machine ? RunOutcome::error : RunOutcome::interrupted,
                      .message = error.what()};
    if (record.id != 0)
      std::cerr << fmt::format("Finished verdicts are kept. To go on: bisect resume {}\n", record.id);
  }
  if (record.id != 0) {
    const RunSummary thrown = record.summary;
    record = store->run(record.id).value();
    if (ending.status == exit_machine)
      std::tie(record.summary.outcome, record.summary.message) = std::tie(thrown.outcome, thrown.message);
  }
  ending.report = store ? shared_report(*store, record) : without_secrets(make_report(record));
  if (ending.is_whole) ending.status = exit_status_of(record.summary.outcome);
  return ending;
}

int run_and_report(const RunArguments& arguments, const std::function<Request(Store&)>& make_request) {
  const ReportOutput output(arguments.json);
  if (fs::exists(arguments.reduced_file))
    throw UsageError("--output {}: it exists already. Remove it, or give another name.",
                     arguments.reduced_file);
  check_post(arguments.post);
  const RunEnding ending = run_to_end(arguments.invocation, make_request);
  if (ending.report.is_null()) return ending.status;
  output.write(ending.report, ending.is_whole ? report_text(ending.report) : "");
  if (!ending.errands.empty())
    throw UsageError("run {0} is on a fleet. Go on with: bisect next --run {0}", ending.record.id);
  if (!ending.is_whole) return ending.status;
  save_reduced(ending.record, arguments.reduced_file);
  if (!ending.report["findings"].empty()) post_report(arguments.post, ending.report);
  return ending.status;
}

Request request_of_run(const Store& store, std::optional<std::int64_t> run) {
  Request request = Request::from_bytes(store.request_of(stored_run(store, run).id));
  restore_surroundings(request);
  return request;
}

void check_post(const PostOptions& post) {
  if (post.issue.empty()) return;
  const auto issue = parse_issue(post.issue);
  if (!issue) throw UsageError("--post {}: give OWNER/REPO#N, or an issue's URL.", post.issue);
  Log silent;
  if (!GitHub(post.api_url, silent).serves(*issue))
    throw UsageError("--post: for {0}, give --github-url https://{0}/api/v3 too.", issue->host);
}

// A report takes the place of an earlier one about the same recipes.
void post_report(const PostOptions& post, const Report& report) try {
  if (post.issue.empty()) return;
  Hasher key;
  for (const auto& recipe : field(report, "recipes")) key.add(text_of(recipe, "name"));
  Console console;
  console.say("Posted " + GitHub(post.api_url, console)
                              .comment(parse_issue(post.issue).value(), key.hex().substr(0, 16),
                                       report_markdown(report)));
} catch (const MachineError& error) {
  throw MachineError("{}\nThe report is kept. To try again: bisect report [RUN|FILE] --post {}", error.what(),
                     shell_quote(post.issue));
}

}  // namespace bisect
