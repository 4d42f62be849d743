#include "src/fleet/remote_probe.h"

#include <fmt/ranges.h>

#include "bisect/base/hash.h"
#include "builders/common/ccache.h"
#include "recipes/judge/classify.h"
#include "recipes/run/devices.h"
#include "recipes/run/files_read.h"
#include "recipes/run/stage.h"
#include "src/run/helpers.h"
#include "src/run/request_json.h"
#include "src/run/run_context.h"

namespace bisect {
namespace {

// What a worker brings that can change a verdict.
std::string host_for(const Request& request, const RunSummary& summary) {
  std::set<std::string> parts{summary.host, summary.compiler};
  const RecipeSpec& recipe = request.recipes.at(0);
  for (const auto& cell : recipe.cells) {
    for (const auto& step : cell.steps) parts.insert(can_run(step, recipe) ? step.device : "");
  }
  if (const fs::path config = fs::path(request.build.layer.folder) / "bin/llvm-config";
      config.is_absolute() && is_executable(config))
    parts.insert("LLVM " + std::string(trim(output_of({config, "--version"}))));
  parts.erase("");
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

BISECT_STORED(RemoteProbe, run, id, subject, request, script, time_limit, runs, is_clean)

std::string RemoteProbe::to_bytes() const { return to_blob(*this); }
RemoteProbe RemoteProbe::from_bytes(const std::string& bytes) { return from_blob<RemoteProbe>(bytes); }

std::string RemoteProbe::setup() const {
  Request shared = request;
  shared.repository = shared.bad = shared.folder = shared.build.layer.folder = "";
  return Hasher().add(shared.key()).add(script).add(classifier_version).hex();
}

RemoteResult carry_out_probe(const RemoteProbe& probe, const WorkerPlaces& places, const Home& home,
                             Store& store, Log& console) {
  Request request = probe.request;
  const Repository repository(places.repository.empty() ? request.repository : places.repository);
  request.repository = repository.root();
  if (repository.rev_parse(request.bad) != request.bad)
    throw UsageError("{} does not have {}. Fetch it first.", request.repository, request.bad);
  if (!places.layer.empty()) request.build.layer.folder = fs::absolute(places.layer);
  request.timeout = probe.time_limit;
  RunRecorder recorder(store, store.open_run("errands", ""), console);
  recorder.summary().remedies.clear();  // all probes share this run, whatever their project
  RecipeSpec& recipe = request.recipes.at(0);
  for (const auto& [name, content] : recipe.inputs) check_input_name(name);  // before a build is spent on it
  recipe.writable.clear();  // only this machine may say what is kept on it
  // In its own place a script still finds the files beside it.
  if (!is_file(recipe.script) || read_file(recipe.script) != probe.script)
    restore_script(recipe, probe.script, home);
  // Other variables, such as CCACHE_DIR, could send this machine's files anywhere.
  const Words allowed = compiler_variables();
  std::erase_if(request.environment, [&](const auto& variable) {
    return std::none_of(allowed.begin(), allowed.end(), [&](const std::string& setting) {
      return setting.starts_with(variable.first + "=");
    });
  });
  restore_surroundings(request);

  Observation seen;
  do {
    RunContext run(request, {}, home, recorder);
    recorder.set_heading("probing " + short_id(request.bad));
    // A remembered run may have been sent before, and must not count twice.
    const ProbeOrder order{.revision = run.bad.value(),
                           .rigour = probe.is_clean ? Rigour::clean : Rigour::quick,
                           .is_evidence = false,
                           .runs = probe.runs};
    seen = run.runner(0).run(order).value();
  } while (!seen.runs.empty() && add_helper(seen.runs[0], recipe, recorder));
  for (Outcome& outcome : seen.runs) keep_comparable_files(recipe, outcome);
  return {probe.run,        probe.id,     request.bad,  probe.setup(), host_for(request, recorder.summary()),
          seen.unbuildable, seen.runs,    seen.carried, seen.partner,  recorder.summary().cost,
          probe.is_clean,   seen.remedies};
}

}  // namespace bisect
