// run, check, pass, reduce, resume and mark
#include <CLI/CLI.hpp>

#include "bisect/base/error.h"
#include "builders/releases.h"
#include "recipes/run/make_recipe.h"
#include "src/cli/commands.h"
#include "src/cli/output.h"
#include "src/cli/running.h"
#include "src/manual/git_log.h"
#include "src/manual/marks.h"

namespace bisect {
namespace {

Request request_to_resume(const RunArguments& arguments, Store& store) {
  std::optional<std::int64_t> id = arguments.run;
  for (const auto& run : id ? std::vector<RunRecord>{} : store.runs()) {
    if (!id && (run.summary.outcome == RunOutcome::interrupted || run.summary.outcome == RunOutcome::error))
      id = run.id;
  }
  if (!id && store.runs().empty())
    throw UsageError("there is no run to resume. Start one with `bisect run`.");
  Request request = request_of_run(store, id);
  if (!arguments.until.empty()) request.until = parse_name<Until>(arguments.until);
  return request;
}

// The marks are stored first, so a search that is under way picks them up.
Request request_with_marks(const RunArguments& arguments, Store& store) {
  const RunRecord run = stored_run(store, arguments.run);
  Request request = Request::from_bytes(store.request_of(run.id));
  if (request.task != Task::search) throw UsageError("run {} is not a search. Name one with --run.", run.id);
  mark_revisions(store, run, arguments.marked, !request.recipes.at(0).metric.empty(), [&](Words typed) {
    if (!request.repository.empty())
      return resolve_revisions(
          Repository(run.summary.repository.empty() ? request.repository : run.summary.repository), typed);
    const auto releases =
        find_releases(request.releases, request.toolchains, make_recipe(request.recipes[0])->needs(),
                      Home::from_environment().cache);
    for (auto& word : typed) word = releases[pick_release(releases, word)].toolchain.revision;
    return typed;
  });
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
  add_task("reduce", Task::reduce, "Shrink the input with llvm-reduce, keeping --bad bad and --good good")
      .add_option("-o,--output", arguments->reduced_file, "Default: NAME.reduced.ll")
      ->type_name("FILE");

  CLI::App& resume = *app.add_subcommand("resume", "Go on with a run");
  resume.add_option("run", arguments->run, "Its number (default: the latest that has not finished)")
      ->type_name("RUN");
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
  mark.add_option("words", arguments->marked, "Revisions or ranges A..B, then good, bad, skip or clear")
      ->type_name("REV... VERDICT")
      ->required();
  mark.add_option("--run", arguments->run, "Its number (default: the latest)")->type_name("RUN");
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
