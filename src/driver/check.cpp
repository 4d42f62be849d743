#include "src/driver/check.h"

#include <fmt/format.h>

namespace bisect {

void check_toolchains(Lab& lab, size_t recipe) {
  std::vector<std::pair<Prober*, Revision>> targets;
  for (const auto& end : {lab.bad(), lab.good()}) {
    if (end && lab.workshop() != nullptr) targets.emplace_back(&lab.prober(recipe), *end);
  }
  const auto on_releases = lab.releases() == nullptr ? nullptr : lab.prober_on(*lab.releases(), recipe);
  for (const auto& release : on_releases ? lab.releases()->revisions() : std::vector<Revision>{})
    targets.emplace_back(on_releases.get(), release);
  // Everything runs before anything is judged, so that each hang is measured against the others' times.
  for (const auto& [prober, revision] : targets) prober->observe(revision, Patience::high);

  Reference reference;
  for (const auto& [prober, revision] : targets) {
    const Observation& seen = prober->observe(revision, Patience::high);
    const bool defines_bad = lab.bad() ? revision.id == lab.bad()->id
                                       : prober->judgement_of(seen).verdict == Verdict::other_failure;
    if (defines_bad && seen.outcome) reference = reference_from(*seen.outcome, prober->criteria());
  }
  if (!reference.empty()) lab.record(recipe).failure = reference.begin()->second;
  lab.record(recipe).reference = reference;
  const std::string& metric = lab.record(recipe).metric = lab.spec(recipe).metric;
  if (lab.bad() && reference.empty() && metric.empty())
    lab.journal().note(fmt::format("{} does not fail, so nothing counts as bad.", short_id(lab.bad()->id)));
  for (const auto& [prober, revision] : targets) {
    prober->set_reference(reference);
    prober->probe(revision, Patience::high);
    const Observation& seen = prober->observe(revision, Patience::high);
    if (metric.empty() || !seen.outcome) continue;
    ProbeRecord record = prober->record_of(seen);
    record.value = seen.outcome->metric(metric);
    if (record.value) record.detail = fmt::format("{} is {:.4g}", metric, *record.value);
    lab.journal().record(record);
  }
  lab.record(recipe).outcome = RunOutcome::checked;
}

}  // namespace bisect
