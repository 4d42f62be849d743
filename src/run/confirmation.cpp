#include "src/run/confirmation.h"

#include <fmt/format.h>

#include "src/search/metric_investigation.h"

namespace bisect {

void confirm_findings(RunContext& run, size_t recipe) {
  RecipeRecord& record = run.record(recipe);
  const Profile searched = run.toolchains().profile();
  const Profile profile = run.request.confirm_with.value();
  run.use_profile(profile);
  Prober prober = run.prober(recipe).unreported();
  prober.set_reference(record.reference);
  for (FindingRecord& found : record.findings) {
    // A finding that shows only with another commit taken out has no pair of real revisions to test.
    if (found.finding.revision.empty() || found.was_hidden) continue;
    const std::vector<Revision> pair{run.line().revision(found.finding.revision),
                                     run.line().revision(found.finding.previous)};
    Confirmation& confirmation = found.confirmation.emplace(Confirmation{profile});
    const auto test = [&](const Revision& revision, Verdict expected) {
      run.recorder.set_heading(fmt::format("{} in the {} profile", short_id(revision.id), name_of(profile)));
      const Observation* clean = Verifier(prober, run.recorder, Until::verified)
                                     .settle({revision, found.effect ? Verdict::good : expected}, pair)
                                     .value;
      const Judgement judgement = prober.tested_as(*clean);
      return CellRecord{revision.id, judgement.verdict, judgement.detail};
    };
    const FindingKind kind = found.finding.kind;
    confirmation.after = test(pair[0], new_behaviour(kind));
    confirmation.before = test(pair[1], old_behaviour(kind));
    confirmation.holds = confirmation.after.verdict == new_behaviour(kind) &&
                         confirmation.before.verdict == old_behaviour(kind);
    if (!found.effect) continue;
    RouteHints hints(run.line(), run.toolchains(), run.runner(recipe), prober, run.recorder, Strategy::halve,
                     {});
    const auto measured = MetricInvestigation(run.line(), prober, hints, run.recorder, record,
                                              Until::verified, run.request.least_effect)
                              .compare_cleanly(pair[1], pair[0], found.effect->change);
    confirmation.holds = measured && measured->differs && measured->effect.change * found.effect->change > 0;
    if (measured) confirmation.effect = measured->effect;
  }
  run.use_profile(searched);
  run.prober(recipe).set_reference(record.reference);
}

}  // namespace bisect
