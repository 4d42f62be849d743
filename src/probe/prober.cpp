#include "src/probe/prober.h"

#include <fmt/format.h>

namespace bisect {

Prober::Prober(std::shared_ptr<const Recipe> recipe, ProbeRunner& runner, RunRecorder& recorder,
               ProberSettings settings)
    : recipe_(std::move(recipe)), runner_(runner), recorder_(recorder), settings_(std::move(settings)) {
  read_marks();
}

bool Prober::seeks_hang() const {
  return std::any_of(reference().begin(), reference().end(),
                     [](const auto& cell) { return cell.second.is_runaway(); });
}

double Prober::typical_test_seconds() const {
  if (seeks_hang()) return runner_.limits.limit(Patience::normal) * 0.75;
  double total = 0;
  for (const auto& [id, observation] : seen_)
    total += observation.runs.empty() ? 0 : observation.runs[0].seconds();
  return total / static_cast<double>(std::max<size_t>(seen_.size(), 1));
}

bool Prober::has_seen(const std::function<bool(const Observation&)>& such) const {
  return std::any_of(seen_.begin(), seen_.end(), [&](const auto& entry) { return such(entry.second); });
}

bool Prober::is_flaky() const {
  return has_seen([&](const Observation& seen) {
    if (seen.runs.size() < 2 || seen.mark) return false;
    const Runs runs = runs_of(seen);
    return runs.failures > 0 && runs.passes > 0;
  });
}

bool Prober::wants_another_run(const Observation& observation, Doubt doubt) const {
  return !observation.runs.empty() &&
         observation.runs.size() <
             std::min(runs_for(doubt),
                      affordable_runs(observation.runs.back().seconds(), recorder_.seconds_so_far()));
}

bool Prober::holds(const Observation& observation, Patience patience) const {
  return observation.runs.empty() || runner_.limits.still_holds(observation.runs[0], patience_for(patience));
}

Observation& Prober::keep(Observation observation) {
  const std::string id = observation.revision.id;
  observation.mark.reset();
  if (marks_.contains(id)) {
    observation.mark = Mark{marks_.at(id)};
  } else if (settings_.imported.contains(id) && !observation.was_tried()) {
    observation.mark = Mark{settings_.imported.at(id), true};
  }
  return seen_[id] = std::move(observation);
}

void Prober::read_marks() {
  if (!settings_.number) return;
  const auto before = std::exchange(marks_, recorder_.store().marks(recorder_.run()));
  if (before == marks_) return;
  std::erase_if(seen_, [](const auto& entry) { return !entry.second.was_tried(); });
  for (const auto& [id, observation] : seen_) keep(observation);
  announced_.clear();
}

const Observation* Prober::recall(const Revision& revision) {
  if (const auto found = seen_.find(revision.id); found != seen_.end())
    return holds(found->second, Patience::normal) || found->second.mark ? &found->second : nullptr;
  if (auto observation = runner_.recall(revision, patience_for(Patience::normal)))
    return &keep(std::move(*observation));
  if (marks_.contains(revision.id) || settings_.imported.contains(revision.id)) return &keep({revision});
  return nullptr;
}

const Observation& Prober::observe(ProbeOrder order) {
  const auto found = seen_.find(order.revision.id);
  if (found != seen_.end() && found->second.was_tried() && holds(found->second, order.patience))
    return found->second;
  order.patience = patience_for(order.patience);
  auto known = runner_.recall(order.revision, order.patience);
  const Observation& observation = keep(known ? std::move(*known) : runner_.run(order));
  // The toolchain is still at hand, which makes now the cheapest time to ask whether that was chance.
  const bool may_be_stray =
      !reference().empty() && !is_decisive(tested_as(observation).verdict) && !observation.is_memory;
  if (may_be_stray && wants_another_run(observation, Doubt::may_be_stray)) repeat(order.revision);
  return observation;
}

void Prober::repeat(const Revision& revision) {
  observe({revision, Patience::normal});
  Observation& observation = seen_.at(revision.id);
  const Observation more = runner_.run({.revision = observation.revision,
                                        .patience = patience_for(Patience::normal),
                                        .as_side = observation.is_side,
                                        .earlier_runs = observation.runs.size(),
                                        .extent = observation.is_partial ? Extent::part : Extent::whole});
  observation.unbuildable = more.unbuildable;
  observation.is_memory = false;
  if (more.unbuildable) observation.runs.clear();
  observation.runs.insert(observation.runs.end(), more.runs.begin(), more.runs.end());
  if (announced_.contains(revision.id)) recorder_.record(record_of(observation));
}

const Observation& Prober::observe_whole(const Revision& revision) {
  return keep(runner_.run(
      {.revision = revision, .patience = patience_for(Patience::normal), .extent = Extent::whole}));
}

const Observation& Prober::look(const ProbeOrder& order) {
  const bool is_marked = marks_.contains(order.revision.id) && recall(order.revision) != nullptr;
  return is_marked ? seen(order.revision) : observe(order);
}

Verdict Prober::probe(const ProbeOrder& order) {
  announce(look(order));
  return judgement_of(seen(order.revision)).verdict;
}

Verdict Prober::probe_firmly(const Revision& revision) {
  while (true) {
    const Verdict verdict = probe({revision, Patience::normal});
    if (!is_decisive(verdict) || !is_flaky() || seen(revision).mark ||
        is_firm(runs_of(seen(revision)), rates_))
      return verdict;
    repeat(revision);
  }
}

void Prober::note_trial(const Revision& revision, const SideRuns& side, bool as_evidence) {
  if (!seen_.contains(revision.id) || !seen(revision).was_tried()) {
    keep({.revision = revision, .fingerprint = side.fingerprint, .toolchain = revision.id, .is_side = true});
    as_evidence = true;
  }
  Observation& observation = seen_.at(revision.id);
  observation.runs_for_proof += side.runs.size();
  if (as_evidence) {
    observation.unbuildable = side.unbuildable;
    for (const Outcome& run : side.runs) {
      observation.runs.push_back(run);
      runner_.save_last_run(observation);
    }
    observation.is_memory = false;
  }
  announce(observation);
  if (settings_.number) recorder_.record(record_of(observation));
}

void Prober::forget(bool builds_too) {
  runner_.forget(builds_too);
  settings_.criteria.good_diagnostic.reset();
  seen_.clear();
  announced_.clear();
  if (settings_.number) recorder_.store().forget_probes(recorder_.run(), settings_.number);
}

ProbeRecord Prober::record_of(const Observation& observation) const {
  ProbeRecord record = probe_record(observation, criteria(), rates_);
  record.recipe = settings_.number.value_or(0);
  record.profile = settings_.profile;
  return record;
}

void Prober::announce(const Observation& observation) {
  if (!settings_.number) return;
  const std::string& id = observation.revision.id;
  const std::pair state(judgement_of(observation).verdict, observation.was_tried());
  const auto [entry, is_new] = announced_.emplace(id, state);
  if (!is_new && std::exchange(entry->second, state) == state) return;
  recorder_.announce(record_of(observation));
  const auto said = settings_.imported.find(id);
  if (said != settings_.imported.end() && is_decisive(said->second) && said->second != state.first &&
      !observation.mark) {
    recorder_.note(fmt::format("The git log has {} as {}, but it tests as {}. The test counts.", short_id(id),
                               name_of(said->second), name_of(state.first)));
  }
}

void Prober::set_reference(Reference reference) {
  settings_.criteria.reference = std::move(reference);
  announce_again();
}

void Prober::accept_as_good(Failure diagnostic) {
  settings_.criteria.good_diagnostic = std::move(diagnostic);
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
