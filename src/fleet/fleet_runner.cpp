#include "src/fleet/fleet_runner.h"

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "recipes/run/files_read.h"

namespace bisect {

FleetRunner::FleetRunner(const Request& request, const RecipeSpec& recipe, const ToolchainSource& toolchains,
                         RunRecorder& recorder, size_t width, std::vector<RemoteProbe>& handed_out)
    : ProbeRunner(std::nullopt),
      is_costly_(toolchains.is_costly()),
      recorder_(recorder),
      width_(width),
      handed_out_(handed_out) {
  has_forgotten = true;  // the workers send only new runs
  model_.run = recorder.run();
  model_.request = {.task = Task::check,
                    .repository = request.repository,
                    .build = request.build,
                    .recipes = {recipe},
                    .carries = request.carries,
                    .folder = request.folder,
                    .environment = request.environment};
  if (!recipe.script.empty()) model_.script = read_file(recipe.script);
  if (toolchains.profile() == Profile::optimised || toolchains.profile() == Profile::release)
    model_.request.build.profile = toolchains.profile();
  model_.request.build.jobs = 0;
  model_.request.environment.erase("CCACHE_DIR");
  const std::string setup = model_.setup();
  for (auto& result : RemoteResults(recorder.store().database()).results(recorder.run())) {
    if (result.setup == setup) results_.emplace(result.revision, result);
  }
}

// The search goes by a revision's quick results where it has any, so that a clean one can be seen to
// contradict them.
std::optional<Observation> FleetRunner::recall(const Revision& revision, Rigour rigour, Patience patience) {
  const auto [first, end] = results_.equal_range(revision.id);
  const bool is_clean = rigour == Rigour::clean || recorder_.summary().only_clean_builds ||
                        std::all_of(first, end, [](const auto& entry) { return entry.second.is_clean; });
  Observation seen{
      .revision = revision, .origin = Origin::fleet, .toolchain = revision.id, .is_clean = is_clean};
  for (auto entry = first; entry != end; ++entry) {
    const RemoteResult& result = entry->second;
    if (result.is_clean != is_clean) continue;
    std::tie(seen.carried, seen.partner, seen.unbuildable, seen.remedies) =
        std::tie(result.carried, result.partner, result.unbuildable, result.remedies);
    for (const auto& outcome : result.outcomes) {
      limits.learn(outcome);
      if (limits.still_holds(outcome, patience)) seen.runs.push_back(outcome);
    }
  }
  return seen.was_tried() ? std::optional(seen) : std::nullopt;
}

void FleetRunner::hand_out(const Waiting& waiting) {
  for (size_t i = 0; i < std::min(waiting.probes.size(), width_); ++i) {
    const ProbeOrder& order = waiting.probes[i];
    const auto known = recall(order.revision, Rigour::quick, order.patience);
    RemoteProbe& probe = handed_out_.emplace_back(model_);
    // Where nothing is compiled, a clean probe costs no more than another, and spares a round for verifying.
    probe.is_clean =
        order.rigour == Rigour::clean || recorder_.summary().only_clean_builds || (!is_costly_ && !known);
    const std::string earlier = std::to_string(results_.count(order.revision.id));
    probe.id = (probe.is_clean ? clean_prefix : "") +
               Hasher().add(probe.setup()).add(order.revision.id).add(earlier).hex().substr(0, 16);
    probe.subject = order.revision.subject;
    probe.request.bad = order.revision.id;
    probe.time_limit = limits.limit(Patience::high);
    // A round costs a build, so a probe brings along the repeats that the answer may need.
    probe.runs = runs_for(order.earlier_runs == 0 ? Doubt::may_be_flaky : Doubt::may_be_hidden);
    RemoteResults(recorder_.store().database()).issue(probe.run, probe.id, probe.setup(), order.revision.id);
  }
}

bool record_result(Store& store, const RemoteResult& result) {
  RemoteResults results(store.database());
  if (!results.was_issued(result) || (result.outcomes.empty() && !result.unbuildable)) {
    throw UsageError(
        "run {} did not ask for this result at {}: it is from another recipe, build configuration or run.",
        result.run, short_id(result.revision));
  }
  if (result.id.starts_with(clean_prefix) != result.is_clean)
    throw UsageError(
        "the result at {} is not from the clean build that was asked for. Upgrade bisect on that worker.",
        short_id(result.revision));
  if (!std::all_of(result.outcomes.begin(), result.outcomes.end(), files_agree_with_ours))
    throw UsageError(
        "the result at {} rests on a file outside the recipe that differs from this machine's. List it under "
        "`inputs` in a recipe.toml.",
        short_id(result.revision));
  for (const auto& other : results.results(result.run)) {
    if (other.host != result.host)
      throw UsageError(
          "the result at {} is from another build configuration: {}, where the run's are from {}.",
          short_id(result.revision), result.host, other.host);
  }
  bool is_new = false;
  store.database().transaction([&] {
    is_new = results.save(result);
    if (!is_new) return;
    RunSummary summary = store.run(result.run).value().summary;
    summary.earlier_cost = summary.earlier_cost + result.cost;
    store.save_summary(result.run, summary);
  });
  return is_new;
}

}  // namespace bisect
