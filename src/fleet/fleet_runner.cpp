#include "src/fleet/fleet_runner.h"

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/search/repeats.h"
#include "recipes/run/files_read.h"

namespace bisect {
namespace {

// It begins as the id of a side does, so both are forgotten together.
constexpr const char* trial_prefix = "clean-trial-";

}  // namespace

FleetRunner::FleetRunner(const Request& request, const RecipeSpec& recipe, const ToolchainSource& toolchains,
                         RunRecorder& recorder, size_t width, std::vector<RemoteProbe>& handed_out)
    : ProbeRunner(std::nullopt),
      is_costly_(toolchains.facts().is_costly),
      recorder_(recorder),
      width_(width),
      handed_out_(handed_out) {
  trust = Trust::this_invocation;  // the workers send only new runs
  model_.run = recorder.run();
  model_.request = {.task = Task::check,
                    .repository = request.repository,
                    .build = request.build,
                    .recipes = {recipe},
                    .carries = request.carries,
                    .folder = request.folder,
                    .environment = request.environment};
  if (!recipe.script.empty()) model_.script = read_file(recipe.script);
  if (const Profile profile = toolchains.facts().profile;
      profile == Profile::optimised || profile == Profile::release)
    model_.request.build.profile = profile;
  model_.request.build.jobs = 0;
  model_.request.environment.erase("CCACHE_DIR");
  const std::string setup = model_.setup();
  for (auto& result : RemoteResults(recorder.store().database()).results(recorder.run())) {
    if (result.setup != setup) continue;
    if (result.sides.empty()) {
      results_.emplace(result.revision, result);
    } else {
      trials_.emplace(result.id, result);
    }
  }
}

// The search goes by a revision's quick results where it has any, so that each round takes the same path to
// the same contradiction.
std::optional<Observation> FleetRunner::recall(const Revision& revision, Patience patience) {
  const auto [first, end] = results_.equal_range(revision.id);
  const bool is_side = trust == Trust::only_sides ||
                       std::all_of(first, end, [](const auto& entry) { return entry.second.is_clean; });
  Observation seen{.revision = revision,
                   .origin = Origin::fleet,
                   .toolchain = revision.id,
                   .is_side = is_side,
                   .is_from_nothing = is_side};
  for (auto entry = first; entry != end; ++entry) {
    const RemoteResult& result = entry->second;
    if (result.is_clean != is_side) continue;
    seen.carried = result.carried;
    seen.partner = result.partner;
    seen.unbuildable = result.unbuildable;
    for (const auto& outcome : result.outcomes) {
      limits.learn(outcome);
      if (limits.still_holds(outcome, patience)) seen.runs.push_back(outcome);
    }
  }
  return seen.was_tried() ? std::optional(seen) : std::nullopt;
}

// Time limits and rates drift as results come in, so they are no part of it.
std::string FleetRunner::trial_id(const Claim& claim, size_t number) const {
  Hasher hasher;
  for (const auto& [revision, verdict] : claim.witnesses) hasher.add(revision.id).add(name_of(verdict));
  for (const auto& [cell, failure] : claim.criteria.reference) hasher.add(cell).add(name_of(failure.kind));
  hasher.add(model_.setup()).add(fmt::format("{} {} {}", number, claim.flaky.has_value(), int(trust)));
  return trial_prefix + hasher.hex().substr(0, 16);
}

// A claim that is made again gets another trial.
Trial FleetRunner::hold(const Claim& claim) {
  for (size_t& number = trials_used_[trial_id(claim, 0)]; trials_.contains(trial_id(claim, number));) {
    const RemoteResult& result = trials_.at(trial_id(claim, number++));
    const std::vector<Outcome> outcomes = result.all_outcomes();
    const auto holds = [&](const Outcome& outcome) { return limits.still_holds(outcome, Patience::high); };
    if (!std::all_of(outcomes.begin(), outcomes.end(), holds)) continue;
    for (const Outcome& outcome : outcomes) limits.learn(outcome);
    return {result.sides, result.remedies};
  }
  throw Waiting{.trial = claim};
}

RemoteProbe& FleetRunner::issue(const Revision& revision, const std::string& id) {
  RemoteProbe& probe = handed_out_.emplace_back(model_);
  probe.id = id;
  probe.is_clean = id.starts_with(clean_prefix);
  probe.subject = revision.subject;
  probe.request.bad = revision.id;
  probe.time_limit = limits.limit(Patience::high);
  RemoteResults(recorder_.store().database()).issue(probe.run, id, probe.setup(), revision.id);
  return probe;
}

void FleetRunner::hand_out(const Waiting& waiting) {
  if (const auto& claim = waiting.trial) {
    RemoteProbe& probe =
        issue(claim->witnesses[0].revision, trial_id(*claim, trials_used_[trial_id(*claim, 0)]));
    probe.claim = claim;
    probe.shares_nothing = trust == Trust::only_sides;
    return;
  }
  for (size_t i = 0; i < std::min(waiting.probes.size(), width_); ++i) {
    const ProbeOrder& order = waiting.probes[i];
    // Where nothing is compiled, a side costs no more than another probe, and spares a trial of the bad end.
    const bool as_side = order.as_side || trust == Trust::only_sides || !is_costly_;
    const std::string earlier = std::to_string(results_.count(order.revision.id));
    const std::string id =
        Hasher().add(model_.setup()).add(order.revision.id).add(earlier).hex().substr(0, 16);
    // A round costs a build, so a probe brings along the repeats that the answer may need.
    issue(order.revision, (as_side ? clean_prefix : "") + id).runs =
        runs_for(order.earlier_runs == 0 ? Doubt::may_be_flaky : Doubt::may_be_hidden);
  }
}

bool record_result(Store& store, const RemoteResult& result) {
  RemoteResults results(store.database());
  const std::vector<Outcome> outcomes = result.all_outcomes();
  if (!results.was_issued(result) || (outcomes.empty() && !result.unbuildable && result.sides.empty())) {
    throw UsageError(
        "run {} did not ask for this result at {}: it is from another recipe, build configuration or run.",
        result.run, short_id(result.revision));
  }
  if (result.id.starts_with(clean_prefix) != result.is_clean ||
      result.id.starts_with(trial_prefix) == result.sides.empty())
    throw UsageError(
        "the result at {} is not from the clean build that was asked for. Upgrade bisect on that worker.",
        short_id(result.revision));
  if (!std::all_of(outcomes.begin(), outcomes.end(), files_agree_with_ours))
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
