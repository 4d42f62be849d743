#include "src/cli/running.h"

#include <unistd.h>

#include <atomic>
#include <iostream>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/interrupt.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/output.h"
#include "src/report/formats.h"
#include "src/report/masking.h"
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
    const auto is_taken = [&] {
      if (!fs::exists(fs::symlink_status(file))) return false;
      return fs::is_symlink(file) || !is_file(file) || read_file(file) != reduced->content;
    };
    for (int n = 1; file.empty() || is_taken(); ++n)
      file = fmt::format("{}.reduced{}{}", input.stem().string(), n == 1 ? "" : std::to_string(n),
                         input.extension().string());
    write_file(fs::absolute(file), reduced->content);
    std::cerr << fmt::format("Wrote {}.\n", file.string());
  }
}

// The store may be what has failed, so the report can do without it.
RunEnding cut_short(std::int64_t run, int status, const std::string& message) {
  RunEnding ending{.status = status};
  RunRecord& record = ending.record;
  const auto set_outcome = [&] {
    record.summary.outcome = status == exit_machine ? RunOutcome::error : RunOutcome::interrupted;
    record.summary.message = status == exit_machine ? message : "";
  };
  record.id = run;
  set_outcome();
  ending.report = without_secrets(make_report(record));
  if (run == 0) return ending;
  std::cerr << fmt::format("Finished verdicts are kept. To go on: bisect resume {}\n", run);
  try {
    const Store store(Home::from_environment().database());
    record = store.run(run).value();
    set_outcome();
    ending.report = shared_report(store, record);
  } catch (const std::exception& error) {
    std::cerr << printable(fmt::format("The report lacks the run's verdicts: {}\n", error.what()));
  }
  return ending;
}

}  // namespace

RunEnding run_to_end(Invocation invocation, const std::function<Request(Store&)>& make_request,
                     const std::function<void(const RunEnding&)>& tell,
                     const std::function<void(const Report&)>& tell_early) {
  std::optional<Store> store;
  std::atomic<std::int64_t> run = 0;
  bool is_new = false;
  RunEnding ending;
  try {
    const LastWords last_words([&] {
      std::cerr << "\n";  // below the status line
      tell(cut_short(run, exit_signal + pending_interrupt(), ""));
    });
    const Home home = Home::from_environment();
    const Request request = make_request(store.emplace(home.database()));
    // A dry run must not replace the record of the real one.
    run = store->open_run(request.key() + (invocation.dry_run ? "-dry" : ""), request.to_bytes());
    is_new = store->run(run).value().summary.version.empty();
    Console console;
    if (request.on_fleet) {
      invocation.make_remote_runner = [&](const RecipeSpec& recipe, const ToolchainSource& toolchains,
                                          RunRecorder& recorder) {
        return std::make_unique<FleetRunner>(request, recipe, toolchains, recorder, invocation.width,
                                             ending.probes);
      };
    }
    const auto report_so_far = [&] { return as_live(shared_report(*store, store->run(run).value())); };
    if (tell_early && request.until != Until::lead) invocation.on_lead = [&] { tell_early(report_so_far()); };
    invocation.on_findings = [&](size_t recipe) {
      const Report report = report_so_far();
      console.say("\n" + findings_text(report, recipe, screen_of(STDERR_FILENO)));
      console.say("Now looking below the commit. The finding is kept if you stop here.");
      if (tell_early) tell_early(report);
    };
    carry_out_run(request, run, invocation, home, *store, console);
    ending.record = store->run(run).value();
    ending.report = shared_report(*store, ending.record);
    ending.status = exit_status_of(ending.record.summary.outcome);
    ending.is_whole = true;
  } catch (const std::exception& error) {
    const int status = explain_exception();
    if (status == exit_usage) {
      if (is_new) store->drop_empty_run(run);
      return {.status = status};
    }
    ending = cut_short(run, status, error.what());
  }
  tell(ending);
  return ending;
}

int run_and_report(const RunArguments& arguments, const std::function<Request(Store&)>& make_request) {
  const ReportOutput output(arguments.json);
  if (fs::exists(fs::symlink_status(arguments.reduced_file)))
    throw UsageError("--output {}: it exists already. Remove it, or give another name.",
                     arguments.reduced_file);
  check_post(arguments.post);
  bool had_lead = false;
  const auto tell_early = [&](const Report& report) {
    had_lead = true;
    try {
      output.write_early(report);
      post_report(arguments.post, report);
    } catch (const MachineError& error) {
      std::cerr << printable(fmt::format("The search goes on, but its lead is not out: {}\n", error.what()));
    }
  };
  const RunEnding ending = run_to_end(
      arguments.invocation, make_request,
      [&](const RunEnding& end) {
        output.write(end.report, end.is_done() ? output.summary_of(end.report) : "");
      },
      tell_early);
  if (!ending.probes.empty())
    throw UsageError("run {0} is on a fleet. Go on with: bisect next --run {0}", ending.record.id);
  if (!ending.is_whole) return ending.status;
  save_reduced(ending.record, arguments.reduced_file);
  // A lead that has come to nothing must not stay on the issue.
  if (!ending.report["findings"].empty() || had_lead) post_report(arguments.post, ending.report);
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
                                       report_markdown(for_publishing(report, post.build_command))));
} catch (const MachineError& error) {
  throw MachineError("{}\nThe report is kept. To try again: bisect report [RUN|FILE] --post {}", error.what(),
                     shell_quote(post.issue));
}

}  // namespace bisect
