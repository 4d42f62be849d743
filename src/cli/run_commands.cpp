// run, check, pass, reduce, resume and mark
#include <CLI/CLI.hpp>

#include "bisect/base/error.h"
#include "builders/releases.h"
#include "recipes/run/make_recipe.h"
#include "src/cli/commands.h"
#include "src/cli/output.h"
#include "src/cli/running.h"
#include "src/manual/git_log.h"

namespace bisect {
namespace {

Request request_to_resume(const RunArguments& arguments, Store& store) {
  std::optional<std::int64_t> id = arguments.run;
  if (!id) {
    const auto runs = users_runs(store);
    if (runs.empty()) throw UsageError("there is no run to resume. Start one with `bisect run`.");
    const auto unfinished = std::ranges::find_if(runs, [](const RunRecord& run) {
      return run.summary.outcome == RunOutcome::interrupted || run.summary.outcome == RunOutcome::error;
    });
    if (unfinished != runs.end()) id = unfinished->id;
  }
  Request request = request_of_run(store, id);
  if (arguments.request.until) request.until = arguments.request.until;
  return request;
}

// The ids of what was typed for a run's commits or releases.
Words revisions_to_mark(const Request& request, const RunRecord& run, Words typed) {
  if (!request.repository.empty())
    return resolve_revisions(
        Repository(run.summary.repository.empty() ? request.repository : run.summary.repository), typed);
  const auto releases =
      find_releases(request.releases, request.toolchains, make_recipe(request.recipes[0])->needs(),
                    Home::from_environment().cache);
  for (auto& word : typed) word = releases[pick_release(releases, word)].toolchain.revision;
  return typed;
}

// By default that is where the latest run's search stands, which may be inside a bump.
RunRecord run_to_mark(const Store& store, std::optional<std::int64_t> id) {
  RunRecord run = stored_run(store, id);
  if (id || run.summary.outcome < RunOutcome::interrupted) return run;
  for (const RecipeRecord& recipe : run.summary.recipes) {
    for (const FindingRecord& found : recipe.findings) {
      const auto inner = found.inside.empty() ? std::nullopt : store.run(found.inside[0].pin.value().run);
      if (inner && inner->summary.outcome >= RunOutcome::interrupted) return *inner;
    }
  }
  return run;
}

// The marks are stored first, so a search that is under way picks them up. The verdict may be the first word
// or the last.
Request request_with_marks(const RunArguments& arguments, Store& store) {
  const RunRecord run = run_to_mark(store, arguments.run);
  Request request = Request::from_bytes(store.request_of(run.id));
  if (request.task != Task::search) throw UsageError("run {} is not a search. Name one with --run.", run.id);
  Words words = arguments.marked;
  static const std::map<std::string, std::optional<Verdict>> verdicts{
      {"good", Verdict::good}, {"bad", Verdict::bad}, {"skip", Verdict::untestable}, {"clear", std::nullopt}};
  if (!verdicts.contains(words.back())) std::rotate(words.begin(), words.begin() + 1, words.end());
  if (!verdicts.contains(words.back()) || words.size() < 2)
    throw UsageError("give revisions, then good, bad, skip or clear, as in: bisect mark 1a2b3c4 good");
  const std::optional<Verdict> verdict = verdicts.at(words.back());
  words.pop_back();
  if (!request.recipes.at(0).metric.empty() && verdict && is_decisive(*verdict))
    throw UsageError("run {} measures a metric, so its revisions can only be skipped.", run.id);
  words = revisions_to_mark(request, run, words);
  if (verdict && verdict != Verdict::bad && has(words, run.summary.bad))
    throw UsageError("{} is the bad end, which defines the failure. Start a run with another --bad.",
                     short_id(run.summary.bad));
  for (const auto& revision : words) store.save_mark(run.id, revision, verdict);
  restore_surroundings(request);
  return request;
}

}  // namespace

void add_run_commands(CLI::App& app, Program& program) {
  const auto arguments = std::make_shared<RunArguments>();
  const auto add_task = [&](const std::string& name, Task task, const std::string& help) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, help)->callback([arguments, &program, task] {
      arguments->request.task = task;
      program.status = run_and_report(
          *arguments, [&](Store& /*store*/) { return request_from(*arguments, program.command); });
    });
    add_shared_options(command, *arguments);
    return command;
  };
  add_search_options(add_task("run", Task::search, "Find the commit; the same command again resumes"),
                     *arguments);
  add_task("check", Task::check, "Give one verdict for each toolchain, without searching");
  add_task("pass", Task::pass, "Find the first pass invocation that causes the failure at --bad");
  CLI::App& reduce = add_task("reduce", Task::reduce,
                              "Shrink the input with llvm-reduce, keeping --bad bad and --good good");
  add_value(reduce, "-o,--output FILE", arguments->reduced_file, "Default: NAME.reduced.ll");

  CLI::App& resume = *app.add_subcommand("resume", "Go on with a run");
  add_value(resume, "run RUN", arguments->run, "Its number (default: the latest that has not finished)");
  add_json_option(resume, *arguments);
  add_until_option(resume, *arguments);
  add_writable_option(resume);
  add_post_options(resume, arguments->post);
  resume.callback([arguments, &program] {
    program.status =
        run_and_report(*arguments, [&](Store& store) { return request_to_resume(*arguments, store); });
  });

  CLI::App& mark =
      *app.add_subcommand("mark", "Give or correct a verdict by hand, and go on with the search");
  add_value(mark, "words REV... VERDICT", arguments->marked,
            "Revisions or ranges A..B, then good, bad, skip or clear")
      ->required();
  add_value(mark, "--run RUN", arguments->run, "Its number (default: the latest)");
  const auto* later = mark.add_flag("--later")->description("Only record it; `bisect resume` goes on");
  add_json_option(mark, *arguments);
  mark.callback([arguments, &program, later] {
    const auto request = [&](Store& store) { return request_with_marks(*arguments, store); };
    if (*later) {
      Store store(Home::from_environment().database());
      request(store);
    } else {
      program.status = run_and_report(*arguments, request);
    }
  });
}

}  // namespace bisect
