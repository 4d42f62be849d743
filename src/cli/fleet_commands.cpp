// next, probe and record
#include <CLI/CLI.hpp>
#include <iostream>

#include "bisect/base/error.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/output.h"
#include "src/cli/running.h"
#include "src/share/portable.h"
#include "src/store/blob.h"

namespace bisect {
namespace {

struct FleetArguments {
  RunArguments run;
  Words files;
  WorkerPlaces places;
};

// The readable fields are for people and schedulers. What counts is `data`, which may hold any bytes.
template <typename Message>
Message message_in(const Report& json, const std::string& kind, const std::string& file) {
  if (text_of(json, "kind") != kind) throw UsageError("{} is not a {}.", file, kind);
  if (field(json, "schema") != 1) throw UsageError("{} is from a newer bisect. Upgrade this one.", file);
  try {
    return Message::from_bytes(from_hex(text_of(json, "data")));
  } catch (const DamagedRecord&) {
    throw UsageError("{} is damaged.", file);
  }
}

Report proposal_of(const RunEnding& ending) {
  Report answer{{"schema", 1},
                {"run", ending.record.id},
                {"done", ending.is_done()},
                {"probes", Report::array()},
                {"report", ending.report}};
  for (const auto& probe : ending.probes) {
    answer["probes"].push_back({{"schema", 1},
                                {"kind", "probe"},
                                {"run", probe.run},
                                {"id", probe.id},
                                {"revision", probe.request.bad},
                                {"subject", probe.subject},
                                {"recipe", probe.request.recipes[0].name},
                                {"data", to_hex(probe.to_bytes())}});
  }
  return answer;
}

int propose(FleetArguments& arguments, const Words& command) {
  RunArguments& run = arguments.run;
  const ReportOutput output(run.json.empty() ? "-" : run.json);
  check_post(run.post);
  const bool is_new = !run.request.good.empty() || !run.request.bad.empty();
  run.invocation.repeats_command = is_new;
  const auto make_request = [&](Store& store) {
    Request request = is_new ? request_from(run, command) : request_of_run(store, run.run);
    if (!is_new && !request.on_fleet)
      throw UsageError("that run is not on a fleet. Start one with `bisect next` and the options of `run`.");
    if (request.repository.empty() || !request.recipes.at(0).metric.empty() ||
        request.build.layer.good != request.build.layer.bad || !request.build.dependencies.empty())
      throw UsageError(
          "a fleet searches the commits of one repository for a failure: no --metric, no --dependency, and "
          "no range in "
          "--layer.");
    request.on_fleet = true;
    return request;
  };
  const RunEnding ending = run_to_end(run.invocation, make_request, [&](const RunEnding& end) {
    output.write(proposal_of(end), end.is_done() ? output.summary_of(end.report) : "");
  });
  if (ending.is_done() && !ending.report["findings"].empty()) post_report(run.post, ending.report);
  return ending.status;
}

void probe(const FleetArguments& arguments) {
  const ReportOutput output(arguments.run.json.empty() ? "-" : arguments.run.json);
  const std::string& file = arguments.files.at(0);
  const auto asked = message_in<RemoteProbe>(read_json(file), "probe", file);
  const Home home = Home::from_environment();
  Store store(home.database());
  Console console;
  const RemoteResult result = carry_out_probe(asked, arguments.places, home, store, console);
  const auto passes = [](const Outcome& outcome) {
    return std::ranges::all_of(outcome.cells,
                               [](const Cell& cell) { return cell.status == CellStatus::passed; });
  };
  const std::vector<Outcome> outcomes = result.all_outcomes();
  const std::string summary = result.unbuildable
                                  ? "does not build"
                                  : fmt::format("passed {} of {}", std::ranges::count_if(outcomes, passes),
                                                counted(outcomes.size(), "run"));
  console.say(short_id(result.revision) + " " + summary);
  output.write({{"schema", 1},
                {"kind", "result"},
                {"run", result.run},
                {"id", result.id},
                {"revision", result.revision},
                {"summary", summary},
                {"host", result.host},
                {"cost", cost_report(result.cost)},
                {"data", to_hex(result.to_bytes())}},
               "");
}

// One that is refused does not keep the others out.
int record(const Words& files) {
  Store store(Home::from_environment().database());
  int status = exit_ok;
  const auto attempt = [&](const std::function<void()>& work) {
    try {
      work();
    } catch (const UsageError&) {
      status = explain_exception();
    }
  };
  for (const auto& file : files) {
    attempt([&] {
      const Report json = read_json(file);
      for (const auto& one : json.is_array() ? json : Report::array({json})) {
        attempt([&] {
          const auto result = message_in<RemoteResult>(one, "result", file);
          std::cout << fmt::format("{} {}\n", short_id(result.revision),
                                   record_result(store, result) ? "recorded" : "was recorded before");
        });
      }
    });
  }
  return status;
}

}  // namespace

void add_fleet_commands(CLI::App& app, Program& program) {
  const auto arguments = std::make_shared<FleetArguments>();
  CLI::App& next = *app.add_subcommand(
      "next", "Propose probes for other machines, or give the answer once none is needed");
  add_shared_options(next, arguments->run);
  add_goal_options(next, arguments->run);
  add_post_options(next, arguments->run.post);
  add_value(next, "-k,--count N", arguments->run.invocation.width,
            "How many probes can run at once (default: 1)")
      ->check(CLI::Range(1, 4096).description(""));
  add_value(next, "--run RUN", arguments->run.run,
            "Go on with this run, in place of its options (default: the latest)");
  next.callback([arguments, &program] { program.status = propose(*arguments, program.command); });

  CLI::App& run = *app.add_subcommand("probe", "Build and test one probe that `next` proposed");
  add_value(run, "file FILE|-", arguments->files, "One element of its `probes`")->required()->expected(1);
  add_value(run, "--repo DIR", arguments->places.repository, "This machine's clone (default: the same path)");
  add_value(run, "--layer DIR", arguments->places.layer, "This machine's copy of the other layer");
  add_value(run, "--json FILE|-", arguments->run.json, "Where to write the result (default: -)");
  run.callback([arguments] { probe(*arguments); });

  CLI::App& fold = *app.add_subcommand("record", "Add the results of `probe` to their run, in any order");
  add_value(fold, "files FILE|-", arguments->files, "Each holds a result, or an array of them")->required();
  fold.callback([arguments, &program] { program.status = record(arguments->files); });
}

}  // namespace bisect
