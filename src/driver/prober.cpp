#include "src/driver/prober.h"

#include <fmt/format.h>

#include <cmath>

#include "bisect/base/error.h"
#include "bisect/model/names.h"
#include "recipes/run/runner.h"

namespace bisect {
namespace {

constexpr size_t most_runs_for_one_verdict = 200;
constexpr double firm_log_odds = 7;  // about a thousand to one

std::string repeat_key(const Observation& observation) {
  return fmt::format("{} {} {}", observation.toolchain, observation.revision.id, observation.repeats.size());
}

bool cannot_be_tested(const Observation& observation) {
  return !observation.outcome || judge(*observation.outcome, {}).verdict == Verdict::untestable;
}

}  // namespace

Prober::Prober(std::shared_ptr<const Recipe> recipe, Timeline& timeline, Journal& journal,
               ProberSettings settings)
    : recipe_(std::move(recipe)),
      timeline_(timeline),
      journal_(journal),
      settings_(std::move(settings)),
      needs_checkout_(recipe_->needs().checkout),
      limits_(settings_.time_limit ? settings_.time_limit : recipe_->time_limit()),
      marks_(journal.store().marks(journal.run())) {}

bool Prober::seeks_hang() const {
  return std::any_of(reference().begin(), reference().end(),
                     [](const auto& cell) { return cell.second.is_runaway(); });
}

double Prober::typical_test_seconds() const {
  double total = 0;
  for (const auto& [id, observation] : seen_) total += record_of(observation).seconds;
  return seeks_hang() ? limits_.limit(Patience::normal) * 0.75
                      : total / static_cast<double>(std::max<size_t>(seen_.size(), 1));
}

// A script can read the checkout, so equal binaries do not make equal outcomes.
std::string Prober::toolchain_key(const std::string& fingerprint, const Revision& revision) const {
  return needs_checkout_ ? fingerprint + revision.id + revision.tree : fingerprint;
}

// A timeout that is not the failure sought is most likely a slow run, and is given longer.
bool Prober::holds(const Observation& observation, Patience patience) const {
  return !observation.outcome ||
         limits_.still_holds(*observation.outcome, seeks_hang() ? patience : Patience::high);
}

std::optional<Outcome> Prober::stored_outcome(const std::string& fingerprint, const Revision& revision,
                                              Patience patience) const {
  auto outcome = journal_.store().outcome(recipe_->key(), toolchain_key(fingerprint, revision));
  return outcome && files_unchanged(*outcome) && holds({.outcome = outcome}, patience) ? outcome
                                                                                       : std::nullopt;
}

Outcome Prober::run(const Toolchain& toolchain, const Environment& environment, double time_limit) {
  journal_.show({.what = "testing"});
  const Stopwatch watch;
  const ScratchFolder scratch(settings_.scratch);
  Outcome outcome;
  timeline_.run_programs(needs_checkout_ || toolchain.runs_in_checkout, [&] {
    outcome = recipe_->run(toolchain, {scratch.path(), time_limit, environment});
  });
  ++journal_.summary().cost.tests;
  journal_.summary().cost.test_seconds += watch.seconds();
  journal_.close_gap();
  return outcome;
}

void Prober::run_unrecorded(const Toolchain& toolchain, const Environment& environment, double time_limit) {
  run(toolchain, environment, time_limit);
}

Outcome Prober::test(const Toolchain& toolchain, const Revision& revision, Patience patience) {
  auto outcome = stored_outcome(toolchain.fingerprint, revision, patience);
  if (!outcome) {
    outcome = run(toolchain, {}, limits_.limit(seeks_hang() ? patience : Patience::high));
    if (toolchain.missing.empty()) {
      journal_.store().save_outcome(recipe_->key(), toolchain_key(toolchain.fingerprint, revision), *outcome);
    }
  }
  limits_.learn(*outcome);
  return *outcome;
}

std::optional<Observation> Prober::from_store(const Revision& revision, Patience patience) {
  const auto build = timeline_.recall(revision);
  if (!build) return std::nullopt;
  if (build->failure) return Observation{revision, std::nullopt, build->failure, "remembered"};
  auto outcome = stored_outcome(build->fingerprint, revision, patience);
  if (!outcome) return std::nullopt;
  limits_.learn(*outcome);
  return with_repeats({revision, std::move(outcome), std::nullopt, "remembered",
                       toolchain_key(build->fingerprint, revision)});
}

std::optional<Observation> Prober::from_fleet(const Revision& revision, Patience patience) {
  Observation seen{.revision = revision, .origin = "fleet", .toolchain = revision.id};
  for (auto [entry, end] = settings_.from_fleet.value().equal_range(revision.id); entry != end; ++entry) {
    const ErrandResult& result = entry->second;
    std::tie(seen.carried, seen.partner, seen.unbuildable) =
        std::tie(result.carried, result.partner, result.unbuildable);
    for (const auto& outcome : result.outcomes) {
      limits_.learn(outcome);
      if (holds({.outcome = outcome}, patience))
        (seen.outcome ? seen.repeats.emplace_back() : seen.outcome.emplace()) = outcome;
    }
  }
  return seen.was_tried() ? std::optional(seen) : std::nullopt;
}

Observation Prober::build_and_test(const Revision& revision, Patience patience) {
  const Stopwatch watch;
  const Supply supply = timeline_.supply(revision, needs_checkout_);
  limits_.learn_build(watch.seconds());
  Observation observation{.revision = revision, .origin = supply.origin};
  if (const auto* toolchain = std::get_if<Toolchain>(&supply.product)) {
    observation.outcome = test(*toolchain, revision, patience);
    observation.toolchain = toolchain_key(toolchain->fingerprint, revision);
    for (Prober* other : others_) {
      if (other != this && supply.origin == "built") other->test(*toolchain, revision);
    }
  } else {
    observation.unbuildable = std::get<Unbuildable>(supply.product);
  }
  return with_repeats(std::move(observation));
}

std::optional<Observation> Prober::look_at(const Revision& revision, Patience patience, bool may_work) {
  if (is_on_fleet()) {
    auto seen = from_fleet(revision, patience);
    if (!seen && may_work) throw NeedsProbes(revision);
    return seen;
  }
  const auto look = [&](const Revision& exact) {
    auto known = from_store(exact, patience);
    if (!known && may_work) known = build_and_test(exact, patience);
    if (known) known->partner = timeline_.recall(exact).value_or(BuildRecord{}).partner;
    return known;
  };
  auto plain = look(revision);
  const Altered altered = plain && cannot_be_tested(*plain) ? timeline_.with_carries(revision) : Altered{};
  if (altered.carried.empty()) return plain;
  Revision changed = revision;
  changed.tree = altered.tree;
  auto carried = look(changed);
  if (carried) carried->carried = altered.carried;
  return carried;
}

const Observation& Prober::keep(Observation observation) {
  const std::string id = observation.revision.id;
  if (marks_.contains(id)) observation.mark = Mark{marks_.at(id)};
  if (const auto said = settings_.imported.find(id);
      said != settings_.imported.end() && !observation.mark && !observation.was_tried())
    observation.mark = Mark{said->second, true};
  return seen_[id] = std::move(observation);
}

void Prober::read_marks() {
  const auto before = std::exchange(marks_, journal_.store().marks(journal_.run()));
  if (before == marks_) return;
  seen_.clear();
  announced_.clear();
}

const Observation* Prober::recall(const Revision& revision) {
  if (const auto found = seen_.find(revision.id); found != seen_.end()) {
    return holds(found->second, Patience::normal) || found->second.mark ? &found->second : nullptr;
  }
  if (auto observation = look_at(revision, Patience::normal, false)) return &keep(std::move(*observation));
  return marks_.contains(revision.id) || settings_.imported.contains(revision.id) ? &keep({revision})
                                                                                  : nullptr;
}

const Observation& Prober::observe(const Revision& revision, Patience patience) {
  const auto found = seen_.find(revision.id);
  if (found != seen_.end() && found->second.was_tried() && holds(found->second, patience))
    return found->second;
  return keep(look_at(revision, patience, true).value());
}

Observation Prober::with_repeats(Observation observation) const {
  while (observation.outcome) {
    auto outcome = journal_.store().outcome(recipe_->key(), repeat_key(observation));
    if (!outcome || !files_unchanged(*outcome) || !holds({.outcome = outcome}, Patience::normal)) break;
    observation.repeats.push_back(std::move(*outcome));
  }
  return observation;
}

const Observation& Prober::repeat(const Revision& revision) {
  if (is_on_fleet()) throw NeedsProbes(revision);
  const Supply supply = timeline_.supply(observe(revision).revision, needs_checkout_);
  Observation& observation = seen_.at(revision.id);
  if (const auto* toolchain = std::get_if<Toolchain>(&supply.product)) {
    const Outcome outcome =
        run(*toolchain, {}, limits_.limit(seeks_hang() ? Patience::normal : Patience::high));
    journal_.store().save_outcome(recipe_->key(), repeat_key(observation), outcome);
    limits_.learn(outcome);
    observation.repeats.push_back(outcome);
  } else {
    observation = {revision, std::nullopt, std::get<Unbuildable>(supply.product), supply.origin};
  }
  if (announced_.contains(revision.id)) journal_.record(record_of(observation));
  return observation;
}

const Observation& Prober::retest(const Revision& revision) {
  const Outcome outcome = run_again(revision);
  Observation& observation = seen_.at(revision.id);
  journal_.store().save_outcome(recipe_->key(), observation.toolchain, observation.outcome.emplace(outcome));
  observation.repeats.clear();
  return observation;
}

Outcome Prober::run_again(const Revision& revision) {
  const Supply supply = timeline_.supply(observe(revision).revision, needs_checkout_);
  const auto* toolchain = std::get_if<Toolchain>(&supply.product);
  if (toolchain == nullptr) throw MachineError("{} built before, and now does not.", short_id(revision.id));
  return run(*toolchain, {}, limits_.limit(Patience::high));
}

bool Prober::is_flaky() const {
  return std::any_of(seen_.begin(), seen_.end(), [&](const auto& entry) {
    const Runs runs = entry.second.repeats.empty() || entry.second.mark ? Runs{} : runs_of(entry.second);
    return runs.failures > 0 && runs.passes > 0;
  });
}

Verdict Prober::probe_firmly(const Revision& revision) {
  while (is_decisive(probe(revision)) && is_flaky() && !observe(revision).mark &&
         observe(revision).repeats.size() < most_runs_for_one_verdict &&
         std::abs(log_odds_of_bad(runs_of(observe(revision)), rates_)) < firm_log_odds) {
    repeat(revision);
  }
  return probe(revision);
}

Verdict Prober::probe(const Revision& revision, Patience patience) {
  const Observation* marked = marks_.contains(revision.id) ? recall(revision) : nullptr;
  const Observation& observation = marked != nullptr ? *marked : observe(revision, patience);
  announce(observation);
  return judgement_of(observation).verdict;
}

ProbeRecord Prober::record_of(const Observation& observation) const {
  ProbeRecord record = probe_record(observation, criteria(), rates_);
  record.recipe = settings_.index;
  record.profile = timeline_.profile();
  return record;
}

void Prober::announce(const Observation& observation) {
  const std::string& id = observation.revision.id;
  const std::pair state(judgement_of(observation).verdict, observation.was_tried());
  const auto [entry, is_new] = announced_.emplace(id, state);
  if (!is_new && std::exchange(entry->second, state) == state) return;
  journal_.announce(record_of(observation));
  const auto said = settings_.imported.find(id);
  if (said != settings_.imported.end() && is_decisive(said->second) && said->second != state.first &&
      !observation.mark) {
    journal_.note(fmt::format("The git log has {} as {}, but it tests as {}. The test counts.", short_id(id),
                              name_of(said->second), name_of(state.first)));
  }
}

void Prober::set_reference(Reference reference) {
  settings_.criteria.reference = std::move(reference);
  announce_again();
}

void Prober::set_rates(const FailureRates& rates) {
  rates_ = rates;
  announce_again();
}

void Prober::announce_again() {
  for (const auto& [id, state] : std::map(announced_)) announce(seen_.at(id));
}

}  // namespace bisect
