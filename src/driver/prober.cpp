#include "src/driver/prober.h"

#include <fmt/format.h>

#include <cmath>

#include "bisect/model/names.h"
#include "recipes/run/runner.h"

namespace bisect {
namespace {

constexpr size_t most_runs_for_one_verdict = 200;
constexpr double firm_log_odds = 7;  // about a thousand to one

std::string repeat_key(const Observation& observation) {
  return fmt::format("{} {} {}", observation.toolchain, observation.revision.id, observation.repeats.size());
}

double log_odds_of_bad(const Runs& runs, const FailureRates& rates) {
  const double bad = std::min(rates.when_bad, 0.99);
  const double good = std::max(rates.when_good, 1e-4);
  return double(runs.failures) * std::log(bad / good) +
         double(runs.passes) * std::log((1 - bad) / (1 - good));
}

}  // namespace

Prober::Prober(std::shared_ptr<const Recipe> recipe, Timeline& timeline, Journal& journal,
               ProberSettings settings)
    : recipe_(std::move(recipe)),
      timeline_(timeline),
      journal_(journal),
      settings_(std::move(settings)),
      needs_checkout_(recipe_->needs().checkout),
      limits_(settings_.time_limit ? settings_.time_limit : recipe_->time_limit()) {}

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
std::string Prober::toolchain_key(const std::string& fingerprint, const std::string& revision) const {
  return needs_checkout_ ? fingerprint + revision : fingerprint;
}

// A timeout that is not the failure sought is most likely a slow run, and is given longer.
bool Prober::holds(const Observation& observation, Patience patience) const {
  return !observation.outcome ||
         limits_.still_holds(*observation.outcome, seeks_hang() ? patience : Patience::high);
}

std::optional<Outcome> Prober::stored_outcome(const std::string& fingerprint, const std::string& revision,
                                              Patience patience) const {
  auto outcome = journal_.store().outcome(recipe_->key(), toolchain_key(fingerprint, revision));
  return outcome && files_unchanged(*outcome) && holds({.outcome = outcome}, patience) ? outcome
                                                                                       : std::nullopt;
}

Outcome Prober::run(const Toolchain& toolchain, const Environment& environment, double time_limit) {
  journal_.show({.what = "testing"});
  const Stopwatch watch;
  const ScratchFolder scratch(settings_.scratch);
  Outcome outcome = recipe_->run(toolchain, {scratch.path(), time_limit, environment});
  ++journal_.summary().cost.tests;
  journal_.summary().cost.test_seconds += watch.seconds();
  journal_.close_gap();
  return outcome;
}

void Prober::run_unrecorded(const Toolchain& toolchain, const Environment& environment, double time_limit) {
  run(toolchain, environment, time_limit);
}

Outcome Prober::test(const Toolchain& toolchain, Patience patience) {
  auto outcome = stored_outcome(toolchain.fingerprint, toolchain.revision, patience);
  if (!outcome) {
    outcome = run(toolchain, {}, limits_.limit(seeks_hang() ? patience : Patience::high));
    if (toolchain.missing.empty()) {
      journal_.store().save_outcome(recipe_->key(), toolchain_key(toolchain.fingerprint, toolchain.revision),
                                    *outcome);
    }
  }
  limits_.learn(*outcome);
  return *outcome;
}

std::optional<Observation> Prober::from_store(const Revision& revision, Patience patience) {
  const auto build = timeline_.recall(revision);
  if (!build) return std::nullopt;
  if (build->failure) return Observation{revision, std::nullopt, build->failure, "remembered"};
  auto outcome = stored_outcome(build->fingerprint, revision.id, patience);
  if (!outcome) return std::nullopt;
  limits_.learn(*outcome);
  return with_repeats({revision, std::move(outcome), std::nullopt, "remembered",
                       toolchain_key(build->fingerprint, revision.id)});
}

const Observation* Prober::recall(const Revision& revision) {
  if (const auto found = seen_.find(revision.id); found != seen_.end()) {
    return holds(found->second, Patience::normal) ? &found->second : nullptr;
  }
  auto observation = from_store(revision, Patience::normal);
  return observation ? &(seen_[revision.id] = std::move(*observation)) : nullptr;
}

const Observation& Prober::observe(const Revision& revision, Patience patience) {
  if (const auto found = seen_.find(revision.id); found != seen_.end() && holds(found->second, patience))
    return found->second;
  if (auto known = from_store(revision, patience)) return seen_[revision.id] = std::move(*known);

  const Stopwatch watch;
  const Supply supply = timeline_.supply(revision, needs_checkout_);
  limits_.learn_build(watch.seconds());
  Observation observation{.revision = revision, .origin = supply.origin};
  if (const auto* toolchain = std::get_if<Toolchain>(&supply.product)) {
    observation.outcome = test(*toolchain, patience);
    observation.toolchain = toolchain_key(toolchain->fingerprint, revision.id);
    for (Prober* other : others_) {
      if (other != this && supply.origin == "built") other->test(*toolchain);
    }
  } else {
    observation.unbuildable = std::get<Unbuildable>(supply.product);
  }
  return seen_[revision.id] = with_repeats(std::move(observation));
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
  observe(revision);
  const Supply supply = timeline_.supply(revision, needs_checkout_);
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

Runs Prober::runs_of(const Observation& observation, bool with_first) const {
  Runs runs;
  const auto count = [&](const Outcome& outcome) {
    const Verdict verdict = judge(outcome, criteria()).verdict;
    if (is_decisive(verdict)) ++(verdict == Verdict::bad ? runs.failures : runs.passes);
  };
  if (with_first && observation.outcome) count(*observation.outcome);
  std::for_each(observation.repeats.begin(), observation.repeats.end(), count);
  return runs;
}

bool Prober::is_flaky() const {
  return std::any_of(seen_.begin(), seen_.end(), [&](const auto& entry) {
    const Runs runs = entry.second.repeats.empty() ? Runs{} : runs_of(entry.second);
    return runs.failures > 0 && runs.passes > 0;
  });
}

Verdict Prober::probe_firmly(const Revision& revision) {
  while (is_decisive(probe(revision)) && is_flaky() &&
         observe(revision).repeats.size() < most_runs_for_one_verdict &&
         std::abs(log_odds_of_bad(runs_of(observe(revision)), rates_)) < firm_log_odds) {
    repeat(revision);
  }
  return probe(revision);
}

Verdict Prober::probe(const Revision& revision, Patience patience) {
  const Observation& observation = observe(revision, patience);
  announce(observation);
  return judgement_of(observation).verdict;
}

Judgement Prober::judgement_of(const Observation& observation) const {
  if (observation.unbuildable) return {Verdict::unbuildable, observation.unbuildable->first_error};
  Judgement first = judge(observation.outcome.value(), criteria());
  const Runs runs = runs_of(observation);
  if (runs.failures == 0 || runs.passes == 0) return first;
  const bool is_bad = log_odds_of_bad(runs, rates_) > 0;
  return {is_bad ? Verdict::bad : Verdict::good,
          fmt::format("failed in {} of {} runs", runs.failures, runs.failures + runs.passes)};
}

ProbeRecord Prober::record_of(const Observation& observation) const {
  const Judgement judgement = judgement_of(observation);
  ProbeRecord record{settings_.index,    observation.revision.id, observation.revision.subject,
                     judgement.verdict,  judgement.detail,        observation.origin,
                     timeline_.profile()};
  for (const auto& cell : observation.outcome.value_or(Outcome{}).cells) {
    record.seconds += cell.seconds;
    const Judgement of_cell = judge(cell, criteria());
    if (!cell.name.empty()) record.cells.push_back({cell.name, of_cell.verdict, of_cell.detail});
  }
  record.runs = observation.outcome ? 1 + observation.repeats.size() : 0;
  record.failures = runs_of(observation).failures;
  return record;
}

void Prober::announce(const Observation& observation) {
  const Verdict verdict = judgement_of(observation).verdict;
  const auto [entry, is_new] = announced_.emplace(observation.revision.id, verdict);
  if (!is_new && std::exchange(entry->second, verdict) == verdict) return;
  const ProbeRecord record = record_of(observation);
  journal_.record(record);
  std::string line = fmt::format("  {:<12}  {:<13}  {}", short_id(record.revision), name_of(verdict),
                                 shorten(record.subject, 72));
  if (record.origin == "remembered" || record.origin == "stored")
    line += fmt::format("  ({})", record.origin);
  journal_.say(line);
  if (!is_decisive(verdict)) journal_.say("      " + record.detail);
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
  for (const auto& [id, verdict] : std::map(announced_)) announce(seen_.at(id));
}

}  // namespace bisect
