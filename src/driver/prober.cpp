#include "src/driver/prober.h"

#include <fmt/format.h>

#include "bisect/model/names.h"
#include "recipes/run/runner.h"

namespace bisect {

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
  return Observation{revision, std::move(outcome), std::nullopt, "remembered"};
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
    for (Prober* other : others_) {
      if (other != this && supply.origin == "built") other->test(*toolchain);
    }
  } else {
    observation.unbuildable = std::get<Unbuildable>(supply.product);
  }
  return seen_[revision.id] = std::move(observation);
}

Verdict Prober::probe(const Revision& revision, Patience patience) {
  const Observation& observation = observe(revision, patience);
  announce(observation);
  return judgement_of(observation).verdict;
}

Judgement Prober::judgement_of(const Observation& observation) const {
  if (observation.unbuildable) return {Verdict::unbuildable, observation.unbuildable->first_error};
  return judge(observation.outcome.value(), criteria());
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
  for (const auto& [id, verdict] : std::map(announced_)) announce(seen_.at(id));
}

}  // namespace bisect
