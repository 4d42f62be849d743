#include "src/probe/local_runner.h"

#include <fmt/format.h>

#include "bisect/base/error.h"
#include "bisect/base/secrets.h"
#include "bisect/search/repeats.h"
#include "builders/common/ccache.h"

namespace bisect {
namespace {

// The first run on a toolchain serves every revision that has that toolchain. Repeats are a revision's own.
std::string run_key(const Observation& seen, size_t number) {
  return number == 0 ? seen.toolchain : fmt::format("{} {} {}", seen.toolchain, seen.revision.id, number - 1);
}

// Before the outcome is either judged or stored, so that a remembered one is judged as a new one is.
void mask_what_was_printed(Outcome& outcome) {
  for (Cell& cell : outcome.cells) {
    std::vector texts{&cell.reason, &cell.warnings};
    if (auto& failure = cell.failure) {
      Signature& signature = failure->signature;
      texts.insert(texts.end(), {&failure->summary, &failure->output, &signature.message, &signature.detail,
                                 &signature.condition});
    }
    for (std::string* text : texts) *text = masked(std::move(*text));
  }
}

}  // namespace

LocalRunner::LocalRunner(std::shared_ptr<const Recipe> recipe, ToolchainSource& toolchains,
                         RunRecorder& recorder, RunConditions places, std::optional<double> time_limit)
    : ProbeRunner(time_limit ? time_limit : recipe->time_limit()),
      recipe_(std::move(recipe)),
      toolchains_(toolchains),
      recorder_(recorder),
      conditions_(std::move(places)),
      needs_checkout_(recipe_->needs().checkout) {}

Rigour LocalRunner::at_least(Rigour rigour) const {
  return recorder_.summary().only_clean_builds && toolchains_.profile() != Profile::installed ? Rigour::clean
                                                                                              : rigour;
}

// A script can read the checkout, and so may a toolchain that was tested where it was built. Equal binaries
// then do not make equal outcomes.
std::string LocalRunner::toolchain_key(const BuildRecord& build, const Revision& revision) const {
  return needs_checkout_ || build.is_clean ? build.fingerprint + revision.id + revision.tree
                                           : build.fingerprint;
}

void LocalRunner::build_ahead(const std::vector<ProbeOrder>& orders) {
  std::vector<ToolchainRequest> requests;
  for (const ProbeOrder& order : orders)
    requests.push_back(
        {.revision = order.revision, .rigour = at_least(order.rigour), .partners = order.partners});
  toolchains_.build_ahead(requests);
}

void LocalRunner::forget(bool builds_too) {
  recorder_.store().forget_outcomes(recipe_->key());
  if (builds_too) toolchains_.discard();
}

Outcome LocalRunner::run_recipe_on(const Toolchain& toolchain, const Environment& environment,
                                   double time_limit) {
  recorder_.show({.what = "testing"});
  const Stopwatch watch;
  const ScratchFolder scratch(conditions_.scratch);
  Outcome outcome;
  const auto test = [&](Environment variables) {
    for (const auto& [name, value] : environment) variables[name] = value;
    outcome = recipe_->run(toolchain,
                           {scratch.path(), time_limit, variables, conditions_.libraries, conditions_.cache});
  };
  needs_checkout_ || toolchain.runs_in_checkout ? toolchains_.run_in_checkout(test) : test({});
  mask_what_was_printed(outcome);
  ++recorder_.summary().cost.tests;
  recorder_.summary().cost.test_seconds += watch.seconds();
  recorder_.close_gap();
  return outcome;
}

void LocalRunner::learn(const Outcome& outcome) {
  limits.learn(outcome);
  if (on_outcome) on_outcome(outcome);
}

// False if the store has none that still holds.
bool LocalRunner::load_runs(Observation& seen, Patience patience) {
  while (auto outcome = recorder_.store().outcome(recipe_->key(), run_key(seen, seen.runs.size()))) {
    if (!recipe_->still_explains(*outcome) || !limits.still_holds(*outcome, patience)) break;
    learn(seen.runs.emplace_back(std::move(*outcome)));
  }
  return !seen.runs.empty();
}

void LocalRunner::add_runs(Observation& seen, const Toolchain& toolchain, const ProbeOrder& order) {
  // A script may build the project itself, through the user's ccache.
  const Environment environment = seen.is_clean && needs_checkout_ ? without_cached_objects() : Environment{};
  do {
    const size_t number = order.earlier_runs + seen.runs.size();
    learn(seen.runs.emplace_back(run_recipe_on(toolchain, environment, limits.limit(order.patience))));
    if (order.is_evidence && toolchain.missing.empty())
      recorder_.store().save_outcome(recipe_->key(), run_key(seen, number), seen.runs.back());
  } while (seen.runs.size() <
           std::min(order.runs, affordable_runs(seen.runs.back().seconds(), recorder_.seconds_so_far())));
}

std::optional<Observation> LocalRunner::recall_tree(const Revision& revision, Rigour rigour,
                                                    Patience patience) {
  const auto build = toolchains_.recall(revision);
  if (!build || (rigour == Rigour::clean && !build->is_clean)) return std::nullopt;
  Observation seen{.revision = revision,
                   .origin = Origin::remembered,
                   .unbuildable = build->failure,
                   .fingerprint = build->fingerprint,
                   .toolchain = toolchain_key(*build, revision),
                   .partner = build->partner,
                   .is_memory = true,
                   .is_from_users_build = build->is_from_users_build};
  return seen.unbuildable || load_runs(seen, patience) ? std::optional(std::move(seen)) : std::nullopt;
}

Observation LocalRunner::run_tree(ProbeOrder order, bool is_transplant) {
  const Revision& revision = order.revision;
  ToolchainRequest request{revision,       needs_checkout_,     is_transplant, at_least(order.rigour),
                           order.partners, order.may_be_foreign};
  const bool is_clean = request.rigour == Rigour::clean;
  if (recorder_.summary().only_clean_builds) request.partners.clear();
  if (!rehearsed_.contains(revision.id + revision.tree)) {
    request.rehearse = [&](const Toolchain& toolchain, const Environment& environment) {
      rehearsed_.insert(revision.id + revision.tree);
      run_recipe_on(toolchain, environment, limits.limit(Patience::normal));
    };
  }
  const Stopwatch watch;
  const Supply supply = toolchains_.supply(request);
  limits.learn_build(watch.seconds());
  Observation seen{.revision = revision,
                   .origin = supply.origin,
                   .is_clean = is_clean,
                   .shared_with = supply.shared_with,
                   .is_from_nothing = supply.is_from_nothing,
                   .is_from_users_build = supply.origin == Origin::build_dir,
                   .remedies = recorder_.summary().remedies,
                   .foreign_compiler = supply.foreign_compiler};
  const auto* toolchain = std::get_if<Toolchain>(&supply.product);
  if (toolchain == nullptr) {
    seen.unbuildable = std::get<Unbuildable>(supply.product);
    if (order.is_evidence && supply.origin == Origin::built)
      toolchains_.remember(revision, {.failure = seen.unbuildable, .is_clean = is_clean});
    return seen;
  }

  // Repeats are filed under the build that the first run was filed under.
  const auto known = order.earlier_runs > 0 ? toolchains_.recall(revision) : std::nullopt;
  const BuildRecord build = known.value_or(BuildRecord{
      toolchain->fingerprint, std::nullopt, toolchain->partner, is_clean, seen.is_from_users_build});
  // Without a tool the recipe cannot run, and the tool may yet be installed.
  if (order.is_evidence && !known && toolchain->missing.empty()) toolchains_.remember(revision, build);
  seen.fingerprint = toolchain->fingerprint;
  seen.toolchain = toolchain_key(build, revision);
  seen.partner = toolchain->partner;
  const bool is_first = order.is_evidence && order.earlier_runs == 0;
  // Coming back to this toolchain for a repeat may take another whole build.
  if (is_first && is_clean && toolchains_.is_costly() && seen.origin == Origin::built)
    order.runs = runs_for(Doubt::may_be_flaky);
  seen.is_memory = is_first && !is_clean && load_runs(seen, order.patience);
  if (!seen.is_memory) add_runs(seen, *toolchain, order);

  for (LocalRunner* other : others_) {
    if (other == this || !is_first || is_transplant || supply.origin != Origin::built) continue;
    Observation theirs{.revision = revision, .toolchain = other->toolchain_key(build, revision)};
    if (!other->load_runs(theirs, Patience::high)) other->add_runs(theirs, *toolchain, {revision});
  }
  return seen;
}

// A revision that cannot be tested is looked at again with what the user carries.
std::optional<Observation> LocalRunner::with_carries(
    const Revision& revision, const std::function<std::optional<Observation>(const Revision&)>& look) {
  auto plain = look(revision);
  const bool is_stuck =
      plain && (plain->runs.empty() || judge(plain->runs[0], {}).verdict == Verdict::untestable);
  const Altered altered = is_stuck ? toolchains_.with_carries(revision) : Altered{};
  if (altered.carried.empty()) return plain;
  Revision changed = revision;
  changed.tree = altered.tree;
  auto carried = look(changed);
  if (carried) carried->carried = altered.carried;
  return carried;
}

std::optional<Observation> LocalRunner::recall(const Revision& revision, Rigour rigour, Patience patience) {
  return with_carries(revision,
                      [&](const Revision& exact) { return recall_tree(exact, at_least(rigour), patience); });
}

std::optional<Observation> LocalRunner::run(const ProbeOrder& order) {
  const auto look = [&](const Revision& exact) {
    ProbeOrder first = order;
    first.revision = exact;
    const bool may_recall = order.is_evidence && order.rigour == Rigour::quick;
    auto known = may_recall ? recall_tree(exact, at_least(Rigour::quick), order.patience) : std::nullopt;
    return known ? std::move(*known) : run_tree(first, false);
  };
  auto seen = order.earlier_runs > 0 ? run_tree(order, false) : with_carries(order.revision, look);
  if (seen && seen->unbuildable && !seen->unbuildable->lacks.empty()) {
    throw MachineError(
        "{0} cannot be built here: {1}\n{2}\nThen run the same command again. If that commit is simply "
        "broken: bisect mark {0} skip",
        short_id(order.revision.id), seen->unbuildable->lacks, failed_build_text(*seen->unbuildable));
  }
  return seen;
}

Observation LocalRunner::run_transplant(const Revision& altered, Patience patience) {
  auto known = recall_tree(altered, at_least(Rigour::quick), patience);
  return known ? std::move(*known) : run_tree({altered, patience}, true);
}

}  // namespace bisect
