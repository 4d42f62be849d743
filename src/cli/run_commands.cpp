// run, check, pass, reduce, resume and mark
#include <CLI/CLI.hpp>
#include <iostream>

#include "bisect/base/error.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/output.h"
#include "src/cli/run_options.h"
#include "src/driver/marks.h"

namespace bisect {
namespace {

int exit_status_of(RunOutcome outcome) {
  if (outcome == RunOutcome::ambiguous) return exit_ambiguous;
  return outcome == RunOutcome::not_reproduced ? exit_ends : exit_ok;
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

// The marks are stored first, so a search that is under way picks them up.
Request request_with_marks(const RunArguments& arguments, Store& store) {
  const RunRecord run = stored_run(store, arguments.run);
  Request request = Request::from_bytes(store.request_of(run.id));
  mark_revisions(store, run, request, arguments.marked);
  restore_surroundings(request);
  return request;
}

// Never over a file that holds something else.
void save_reduced(const RunRecord& record, const std::string& chosen) {
  for (const auto& recipe : record.summary.recipes) {
    const auto& reduced = recipe.explained.reduced;
    if (!reduced) continue;
    const fs::path input = fs::path(replace_all(reduced->input, ".txt", "")).filename();
    fs::path file = chosen;
    for (int n = 1; file.empty() || (chosen.empty() && is_file(file) && read_file(file) != reduced->content); ++n)
      file = fmt::format("{}.reduced{}{}", input.stem().string(), n == 1 ? "" : std::to_string(n), input.extension().string());
    write_file(fs::absolute(file), reduced->content);
    std::cerr << fmt::format("Wrote {}.\n", file.string());
  }
}

// Every way of ending but a usage error leaves a report, even if the store cannot be had.
int run_and_report(const RunArguments& arguments, const std::function<Request(Store&)>& make_request) {
  const ReportOutput output(arguments.json);
  if (fs::exists(arguments.reduced_file))
    throw UsageError("--output {}: it exists already. Remove it, or give another name.", arguments.reduced_file);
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
  if (status == exit_ok) save_reduced(record, arguments.reduced_file);
  return status == exit_ok ? exit_status_of(record.summary.outcome) : status;
}

}  // namespace

void add_run_commands(CLI::App& app, Program& program) {
  const auto arguments = std::make_shared<RunArguments>();
  const auto add_task = [&](const std::string& name, Task task, const std::string& help) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, help)->callback([arguments, &program, task] {
      arguments->request.task = task;
      program.status =
          run_and_report(*arguments, [&](Store& /*store*/) { return request_from(*arguments, program.command); });
    });
    add_shared_options(command, *arguments);
    return command;
  };
  add_search_options(add_task("run", Task::search, "Find the commit; the same command again resumes"), *arguments);
  add_task("check", Task::check, "Give one verdict for each toolchain, without searching");
  add_task("pass", Task::pass, "Find the first pass invocation that causes the failure at --bad");
  add_task("reduce", Task::reduce, "Shrink the input with llvm-reduce, keeping --bad bad and --good good")
      .add_option("-o,--output", arguments->reduced_file, "Default: NAME.reduced.ll")
      ->type_name("FILE");

  CLI::App& resume = *app.add_subcommand("resume", "Go on with a run");
  resume.add_option("run", arguments->run, "Its number (default: the latest that has not finished)");
  add_json_option(resume, *arguments);
  resume.callback([arguments, &program] {
    program.status = run_and_report(*arguments, [&](Store& store) { return request_to_resume(*arguments, store); });
  });

  CLI::App& mark = *app.add_subcommand("mark", "Give or correct a verdict by hand, and go on with the search");
  mark.add_option("words", arguments->marked, "Revisions or ranges A..B, then good, bad, skip or clear")
      ->type_name("REV... VERDICT")
      ->required();
  mark.add_option("--run", arguments->run, "Its number (default: the latest)");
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
