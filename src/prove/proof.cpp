#include "src/prove/proof.h"

#include <fmt/ranges.h>

namespace bisect {
namespace {

std::optional<Objection> objection_in(const Trial& trial, const Claim& claim) {
  for (const SideRuns& side : trial.sides) {
    if (!side.unbuildable && side.partner != trial.sides[0].partner)
      return Objection{"Its sides could not be built with the same project, layer and patches.", trial};
  }
  if (claim.metric) {
    const auto& measured = trial.comparison;
    if (measured && measured->differs && measured->effect.change * claim.metric->change > 0)
      return std::nullopt;
    return Objection{"New samples do not show the step.", trial};
  }
  // A trial ends when one side fails, so those that are still open are not the reason.
  for (const Standing lacking : {Standing::fails, Standing::open}) {
    for (size_t i = 0; i < claim.witnesses.size(); ++i) {
      const auto& [revision, verdict] = claim.witnesses[i];
      if (standing_of(trial.sides.at(i), verdict, claim) != lacking) continue;
      std::string reason = fmt::format("{} does not show that {} is {}.",
                                       revision.is_commit() ? "A clean build" : "Testing it again",
                                       short_id(revision.id), in_words(verdict));
      if (!trial.remedies.empty())
        reason += fmt::format(" It had {}, which one of the sides needs.", fmt::join(trial.remedies, ", "));
      return Objection{reason, trial, i};
    }
  }
  if (!sides_differ(trial, claim)) return Objection{"The test is too flaky to tell its sides apart.", trial};
  return std::nullopt;
}

}  // namespace

Ruling prove(const Claim& claim, const std::optional<Revision>& bad_end, Trials& trials) {
  Trial trial = trials.hold(claim);
  if (auto objection = objection_in(trial, claim)) return std::move(*objection);
  const auto is_bad_end = [&](const Witness& witness) { return witness.revision.id == bad_end->id; };
  if (bad_end && std::none_of(claim.witnesses.begin(), claim.witnesses.end(), is_bad_end)) {
    // It has a trial of its own, so that a remedy which only it needs does not reach the pair.
    Claim alone = claim;
    alone.witnesses = {{*bad_end, Verdict::bad}};
    const Trial its = trials.hold(alone);
    if (auto objection = objection_in(its, alone)) return std::move(*objection);
    trial.sides.push_back(its.sides.at(0));
  }
  return Proof(std::move(trial));
}

void Proof::vouch_for(FindingRecord& record) const {
  const auto was_tried = [&](const std::string& id) {
    return std::any_of(trial_.sides.begin(), trial_.sides.end(),
                       [&](auto& side) { return side.revision == id; });
  };
  Finding& finding = record.finding;
  finding.verified = was_tried(finding.revision) && was_tried(finding.previous);
  record.steps_are_verified = record.came_in_two_steps() && was_tried(finding.previous) &&
                              std::all_of(finding.candidates.begin(), finding.candidates.end(), was_tried);
  record.remedies = trial_.remedies;
}

}  // namespace bisect
