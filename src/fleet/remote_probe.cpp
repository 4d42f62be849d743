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

RemoteResult result_of(const RemoteProbe& probe, RunContext& run) {
  RemoteResult result{.run = probe.run,
                      .id = probe.id,
                      .revision = probe.request.bad,
                      .setup = probe.setup(),
                      .is_clean = probe.is_clean};
  if (probe.claim) {
    if (probe.shares_nothing) run.sides().share_nothing();
    Claim claim = *probe.claim;
    for (Witness& witness : claim.witnesses) witness.revision = run.line().revision(witness.revision.id);
    Trial trial = run.runner(0).hold(claim);
    result.sides = std::move(trial.sides);
    result.remedies = std::move(trial.remedies);
    return result;
  }
  // A remembered run may have been sent before, and must not count twice.
  const Observation seen = run.runner(0).run(
      {.revision = run.bad.value(), .as_side = probe.is_clean, .is_evidence = false, .runs = probe.runs});
  result.unbuildable = seen.unbuildable;
  result.outcomes = seen.runs;
  result.carried = seen.carried;
  result.partner = seen.partner;
  return result;
}

}  // namespace

BISECT_STORED(Witness, revision, verdict)
BISECT_STORED(Claim, witnesses, criteria, flaky, time_limit, hang_limit)
BISECT_STORED(RemoteProbe, run, id, subject, request, script, time_limit, runs, is_clean, claim,
              shares_nothing)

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
  for (const Witness& needed : probe.claim ? probe.claim->witnesses : std::vector<Witness>{{{request.bad}}}) {
    if (repository.rev_parse(needed.revision.id) != needed.revision.id)
      throw UsageError("{} does not have {}. Fetch it first.", request.repository, needed.revision.id);
  }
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

  RemoteResult result;
  for (bool lacks_helper = true; lacks_helper;) {
    RunContext run(request, {}, home, recorder);
    recorder.set_heading("probing " + short_id(request.bad));
    result = result_of(probe, run);
    lacks_helper = false;
    for (const Outcome& outcome : result.all_outcomes())
      lacks_helper |= add_helper(outcome, recipe, recorder);
  }
  for (Outcome& outcome : result.outcomes) keep_comparable_files(recipe, outcome);
  for (SideRuns& side : result.sides) {
    for (Outcome& outcome : side.runs) keep_comparable_files(recipe, outcome);
  }
  result.host = host_for(request, recorder.summary());
  result.cost = recorder.summary().cost;
  return result;
}

}  // namespace bisect
