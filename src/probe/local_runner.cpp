#include "src/probe/local_runner.h"

#include <fmt/format.h>

#include "bisect/base/error.h"
#include "bisect/base/secrets.h"
#include "bisect/search/repeats.h"
#include "recipes/judge/classify.h"

namespace bisect {
namespace {

// The first run on a toolchain serves every revision that has that toolchain. Repeats are a revision's own.
std::string run_key(const Observation& seen, size_t number) {
  return number == 0 ? seen.toolchain : fmt::format("{} {} {}", seen.toolchain, seen.revision.id, number - 1);
}

// Before the outcome is either judged or stored, so that a remembered one is judged as a new one is.
void mask_what_was_printed(Outcome& outcome) {
  for (Cell& cell : outcome.cells) {
    std::vector texts{&cell.reason, &cell.warnings, &cell.printed};
    if (auto& failure = cell.failure) {
      Signature& signature = failure->signature;
      texts.insert(texts.end(), {&failure->summary, &failure->output, &signature.message, &signature.detail,
                                 &signature.condition});
      for (const auto& name : std::exchange(signature.tests, {})) signature.tests.insert(masked(name));
    }
    for (std::string* text : texts) *text = masked(std::move(*text));
  }
}

// That says nothing about the revision, so it is no verdict.
void refuse_what_the_machine_lacks(const std::string& revision, const std::optional<Unbuildable>& failure) {
  if (!failure || failure->lacks.empty()) return;
  throw MachineError(
      "{0} cannot be built here: {1}\n{2}\nThen run the same command again. If that commit is simply "
      "broken: bisect mark {0} skip",
      short_id(revision), failure->lacks, failed_build_text(*failure));
}

}  // namespace

LocalRunner::LocalRunner(std::shared_ptr<const Recipe> recipe, ToolchainSource& toolchains, Sides& sides,
                         RunRecorder& recorder, RunConditions places, std::optional<double> time_limit)
    : ProbeRunner(time_limit ? time_limit : recipe->time_limit()),
      recipe_(std::move(recipe)),
      toolchains_(toolchains),
      sides_(sides),
      recorder_(recorder),
      conditions_(std::move(places)),
      needs_checkout_(recipe_->needs().checkout) {}

// A script can read the checkout, and so may a side, which is tested where it was built. Equal binaries then
// do not make equal outcomes.
std::string LocalRunner::toolchain_key(const std::string& fingerprint, const Revision& revision,
                                       bool is_side) const {
  return needs_checkout_ || is_side ? fingerprint + revision.id + revision.tree : fingerprint;
}

void LocalRunner::save_last_run(const Observation& seen) {
  recorder_.store().save_outcome(recipe_->key(), run_key(seen, seen.runs.size() - 1), seen.runs.back());
}

void LocalRunner::forget(bool builds_too) {
  recorder_.store().forget_outcomes(recipe_->key());
  if (builds_too) toolchains_.discard();
  if (trust == Trust::only_sides) sides_.share_nothing();
}

Outcome LocalRunner::run_recipe_on(const Supply& supply, double time_limit, const Environment& environment,
                                   bool is_for_proof) {
  recorder_.show({.what = "testing"});
  const Stopwatch watch;
  const ScratchFolder scratch(conditions_.scratch);
  Outcome outcome;
  supply.in_place([&](Environment variables) {
    for (const auto& [name, value] : environment) variables[name] = value;
    outcome = recipe_->run(std::get<Toolchain>(supply.product), {.scratch = scratch.path(),
                                                                 .time_limit = time_limit,
                                                                 .environment = variables,
                                                                 .libraries = conditions_.libraries,
                                                                 .cache = conditions_.cache,
                                                                 .is_for_proof = is_for_proof,
                                                                 .limit_grows = !limits.chosen()});
  });
  mask_what_was_printed(outcome);
  ++recorder_.summary().cost.tests;
  recorder_.summary().cost.test_seconds += watch.seconds();
  recorder_.close_gap();
  return outcome;
}

const Outcome& LocalRunner::learn(const Outcome& outcome) {
  limits.learn(outcome);
  if (on_outcome) on_outcome(outcome);
  return outcome;
}

Trial LocalRunner::hold(const Claim& claim) {
  const auto run = [&](const Supply& supply, double limit) -> Outcome {
    return learn(run_recipe_on(supply, limit, {}, true));
  };
  Trial trial = hold_trial(claim, sides_, {run, needs_checkout_, tick});
  for (const SideRuns& side : trial.sides) refuse_what_the_machine_lacks(side.revision, side.unbuildable);
  return trial;
}

// False if the store has none that still holds.
bool LocalRunner::load_runs(Observation& seen, Patience patience) {
  while (auto outcome = recorder_.store().outcome(recipe_->key(), run_key(seen, seen.runs.size()))) {
    if (!recipe_->still_explains(*outcome) || !limits.still_holds(*outcome, patience)) break;
    if (const auto chosen = limits.chosen(); chosen && *chosen < outcome->time_limit)
      restate_hangs(*outcome, *chosen);
    learn(seen.runs.emplace_back(std::move(*outcome)));
  }
  return !seen.runs.empty();
}

void LocalRunner::add_run(Observation& seen, Outcome outcome, const ProbeOrder& order) {
  const size_t number = order.earlier_runs + seen.runs.size();
  learn(seen.runs.emplace_back(std::move(outcome)));
  if (order.is_evidence)
    recorder_.store().save_outcome(recipe_->key(), run_key(seen, number), seen.runs.back());
}

void LocalRunner::add_runs(Observation& seen, const Supply& supply, ProbeOrder order) {
  order.is_evidence &= std::get<Toolchain>(supply.product).missing.empty();
  do {
    add_run(seen, run_recipe_on(supply, limits.limit(order.patience)), order);
  } while (seen.runs.size() <
           std::min(order.runs, affordable_runs(seen.runs.back().seconds(), recorder_.seconds_so_far())));
}

std::optional<Observation> LocalRunner::recall_tree(const Revision& revision, Patience patience) {
  const auto build = toolchains_.stock(revision).build;
  if (!build) return std::nullopt;
  Observation seen{.revision = revision,
                   .origin = Origin::remembered,
                   .unbuildable = build->failure,
                   .fingerprint = build->fingerprint,
                   .partner = build->partner,
                   .is_from_nothing = build->is_from_nothing,
                   .is_memory = true,
                   .is_from_users_build = build->is_from_users_build,
                   .is_partial = build->is_partial};
  for (const bool is_side : {true, false}) {
    if (!is_side && trust == Trust::only_sides) break;
    seen.toolchain = toolchain_key(build->fingerprint, revision, is_side);
    if (seen.unbuildable || load_runs(seen, patience)) return seen;
  }
  return std::nullopt;
}

Observation LocalRunner::run_tree(const ProbeOrder& order, bool is_transplant) {
  const Revision& revision = order.revision;
  const bool is_side = order.as_side || trust == Trust::only_sides;
  const Stopwatch watch;
  ToolchainRequest request{revision, needs_checkout_, is_transplant, nullptr, order.extent == Extent::part};
  std::optional<Outcome> on_partial;
  if (order.extent != Extent::whole)
    request.use = [&](const Supply& part) { on_partial = run_recipe_on(part, limits.limit(order.patience)); };
  const Supply supply = is_side
                            ? sides_.make({revision}, needs_checkout_, Sides::Company::neighbours).supplies[0]
                            : toolchains_.supply(request);
  limits.learn_build(watch.seconds());
  Observation seen{.revision = revision,
                   .origin = supply.origin,
                   .is_side = is_side,
                   .is_from_nothing = supply.is_from_nothing,
                   .took_shortcuts = supply.took_shortcuts,
                   .is_from_users_build = supply.origin == Origin::build_dir,
                   .is_partial = supply.is_partial};
  const auto* toolchain = std::get_if<Toolchain>(&supply.product);
  if (toolchain == nullptr) {
    seen.unbuildable = std::get<Unbuildable>(supply.product);
    return seen;
  }
  seen.fingerprint = toolchain->fingerprint;
  seen.toolchain = toolchain_key(seen.fingerprint, revision, is_side);
  seen.partner = toolchain->partner;
  if (supply.is_partial) {
    add_run(seen, std::move(on_partial.value()), order);
    return seen;
  }
  const bool is_first = order.is_evidence && order.earlier_runs == 0;
  seen.is_memory = is_first && !is_side && load_runs(seen, order.patience);
  if (!seen.is_memory) add_runs(seen, supply, order);

  if (!is_first || is_transplant || supply.origin != Origin::built) return seen;
  for (LocalRunner* other : others) {
    if (other == this || (other->needs_checkout_ && !needs_checkout_)) continue;
    Observation theirs{.revision = revision,
                       .toolchain = other->toolchain_key(seen.fingerprint, revision, is_side)};
    if (!other->load_runs(theirs, Patience::high)) other->add_runs(theirs, supply, {revision});
  }
  return seen;
}

// A revision that cannot be tested is looked at again with its next partner, or with what the user carries.
std::optional<Observation> LocalRunner::with_carries(
    const Revision& revision, const std::function<std::optional<Observation>(const Revision&)>& look) {
  auto plain = look(revision);
  const auto is_stuck = [&] {
    return plain && (plain->runs.empty() || judge(plain->runs[0], {}).verdict == Verdict::untestable);
  };
  while (is_stuck() && toolchains_.turn_to_next_partner(revision)) plain = look(revision);
  const Altered altered = is_stuck() ? toolchains_.with_carries(revision) : Altered{};
  if (altered.carried.empty()) return plain;
  Revision changed = revision;
  changed.tree = altered.tree;
  auto carried = look(changed);
  if (carried) carried->carried = altered.carried;
  return carried;
}

std::optional<Observation> LocalRunner::recall(const Revision& revision, Patience patience) {
  return with_carries(revision, [&](const Revision& exact) { return recall_tree(exact, patience); });
}

Observation LocalRunner::run(const ProbeOrder& order) {
  const auto look = [&](const Revision& exact) {
    ProbeOrder first = order;
    first.revision = exact;
    auto known = order.is_evidence && !order.as_side && order.extent == Extent::enough
                     ? recall_tree(exact, order.patience)
                     : std::nullopt;
    return known ? std::move(*known) : run_tree(first, false);
  };
  Observation seen =
      order.earlier_runs > 0 ? run_tree(order, false) : with_carries(order.revision, look).value();
  refuse_what_the_machine_lacks(order.revision.id, seen.unbuildable);
  return seen;
}

Observation LocalRunner::run_transplant(const Revision& altered, Patience patience) {
  if (auto known = recall_tree(altered, patience)) return std::move(*known);
  return run_tree({altered, patience}, true);
}

}  // namespace bisect
