#include "src/search/leads.h"

#include <fmt/format.h>

#include "src/search/findings.h"
#include "src/search/restarts.h"

namespace bisect {

void publish_lead(const std::optional<Lead>& lead, const Route& route, RecipeRecord& record,
                  RunRecorder& recorder) {
  const std::string before = record.lead ? record.lead->finding.revision : "";
  if (before == (lead ? route.commit_of(lead->step).id : "")) return;
  record.lead.reset();
  if (lead) {
    const Revision& commit = route.commit_of(lead->step);
    const std::string company = lead->along == 0 ? ""
                                                 : fmt::format(" (moved with {} on the same lines)",
                                                               counted(lead->along, "other commit"));
    FindingRecord found{
        .finding = finding_in(route, {lead->step - 1, lead->step}), .commit = commit, .is_lead = true};
    found.finding.confidence = lead->chance;
    found.finding.explanation =
        fmt::format("With it {}{}, {} {}. To verify it: bisect resume {} --until verified",
                    route.undoes(lead->step, lead->base) ? "undone" : "applied", company,
                    short_id(route.revisions[lead->base].id), lead->step <= lead->base ? "passes" : "fails",
                    recorder.run());
    record.lead = std::move(found);
    recorder.say(
        fmt::format("Lead, not yet verified: {} {}{}", short_id(commit.id), commit.subject, company));
  } else {
    recorder.say(fmt::format("No longer the lead: {}", short_id(before)));
  }
  recorder.save();
  if (recorder.on_lead) recorder.on_lead();
}

void doubt_users_build(Prober& prober, const Route& route, bool is_concluding) {
  const Observation* bad_end = prober.recall(route.revisions.back());
  if (bad_end == nullptr || !bad_end->is_from_users_build) return;
  size_t passes = 0;
  bool fails_otherwise = false;
  for (size_t position = is_concluding ? 0 : 1; position < route.last(); ++position) {
    const Observation* seen = prober.recall(route.revisions[position]);
    if (seen == nullptr || seen->is_from_users_build || seen->runs.empty()) continue;
    const Verdict verdict = prober.tested_as(*seen).verdict;
    if (verdict == Verdict::bad) return;
    passes += verdict == Verdict::good ? 1 : 0;
    fails_otherwise |= verdict == Verdict::other_failure;
  }
  // One pass is expected of the revision on the good side of the lead.
  if (!fails_otherwise && passes < (is_concluding ? 1 : 2)) return;
  throw Contradiction{"none of bisect's own builds has shown the same failure yet"};
}

}  // namespace bisect
