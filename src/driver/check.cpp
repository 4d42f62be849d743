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
  if (lab.bad() && reference.empty())
    lab.journal().note(fmt::format("{} does not fail, so nothing counts as bad.", short_id(lab.bad()->id)));
  for (const auto& [prober, revision] : targets) {
    prober->set_reference(reference);
    prober->probe(revision, Patience::high);
  }
  lab.record(recipe).outcome = RunOutcome::checked;
}

}  // namespace bisect
