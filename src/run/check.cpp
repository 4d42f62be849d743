#include "src/run/check.h"

#include <fmt/format.h>

namespace bisect {

void check_toolchains(RunContext& run, size_t recipe) {
  std::vector<std::pair<Prober*, Revision>> targets;
  for (const auto& end : {run.bad, run.good}) {
    if (end && run.builder() != nullptr) targets.emplace_back(&run.prober(recipe), *end);
  }
  if (run.releases() != nullptr) {
    Prober& on_releases = run.release_prober(recipe);
    for (const auto& release : run.releases()->revisions()) targets.emplace_back(&on_releases, release);
  }
  // Everything runs before anything is judged, so that each hang is measured against the others' times.
  for (const auto& [prober, revision] : targets) prober->observe_here(revision);

  RecipeRecord& record = run.record(recipe);
  for (const auto& [prober, revision] : targets) {
    const Observation& seen = prober->observe_here(revision);
    if (run.bad ? revision.id == run.bad->id : prober->judgement_of(seen).verdict == Verdict::other_failure)
      record.reference = commonest_failure(seen, prober->criteria());
  }
  if (!record.reference.empty()) record.failure = record.reference.begin()->second;
  if (run.bad && record.reference.empty() && record.metric.empty())
    run.recorder.note(fmt::format("{} does not fail, so nothing counts as bad.", short_id(run.bad->id)));
  for (const auto& [prober, revision] : targets) {
    prober->set_reference(record.reference);
    const Observation& seen = prober->observe_here(revision);
    prober->announce(seen);
    if (record.metric.empty() || seen.runs.empty()) continue;
    ProbeRecord probe = prober->record_of(seen);
    probe.value = seen.runs[0].metric(record.metric);
    if (probe.value) probe.detail = fmt::format("{} is {:.4g}", record.metric, *probe.value);
    run.recorder.record(probe);
  }
  record.outcome = RunOutcome::checked;
}

}  // namespace bisect
