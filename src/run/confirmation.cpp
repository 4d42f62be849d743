#include "src/run/confirmation.h"

#include <fmt/format.h>

#include "src/search/findings.h"
#include "src/search/verifier.h"

namespace bisect {

void confirm_findings(RunContext& run, size_t recipe) {
  RecipeRecord& record = run.record(recipe);
  const Profile searched = run.toolchains().facts().profile;
  const Profile profile = run.request.confirm_with.value();
  const auto turn_to = [&, criteria = run.prober(recipe).criteria()](Profile next) {
    run.use_profile(next);
    run.prober(recipe).set_reference(criteria.reference);
    if (criteria.good_diagnostic) run.prober(recipe).accept_as_good(*criteria.good_diagnostic);
  };
  turn_to(profile);
  Prober& prober = run.prober(recipe);
  const Verifier verifier(prober, run.recorder, Until::verified);
  run.recorder.set_heading(fmt::format("in the {} profile", name_of(profile)));
  for (FindingRecord& found : record.findings) {
    // A finding that shows only with another commit taken out has no pair of real revisions to test.
    if (found.finding.revision.empty() || found.was_hidden) continue;
    const Revision before = run.line().revision(found.finding.previous);
    const Revision after = run.line().revision(found.finding.revision);
    const FindingKind kind = found.finding.kind;
    Claim claim = verifier.claim_about({{before, old_behaviour(kind)}, {after, new_behaviour(kind)}});
    claim.flaky = record.flaky;
    if (const auto& effect = found.effect)
      claim = verifier.claim_about(before, after,
                                   {record.metric, effect->change, run.request.least_effect, effect->change});
    const Ruling ruling = prove(claim, std::nullopt, prober.runner());
    const Trial& trial = trial_behind(ruling);
    const auto cell_for = [&](const SideRuns& side) {
      const Judgement judgement = prober.tested_as({.runs = side.runs, .unbuildable = side.unbuildable});
      return CellRecord{side.revision, judgement.verdict, judgement.detail};
    };
    found.confirmation = Confirmation{profile, std::holds_alternative<Proof>(ruling),
                                      cell_for(trial.sides[0]), cell_for(trial.sides[1])};
    if (trial.comparison) found.confirmation->effect = trial.comparison->effect;
  }
  turn_to(searched);
}

}  // namespace bisect
