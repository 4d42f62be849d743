// The search's side of a proof: it makes the claim, and learns from an objection.
//
// An objection that contradicts what the search saw throws, and the search then starts again with less trust.
// Any other takes the commit's name off the finding.
#pragma once

#include "src/search/route_search.h"

namespace bisect {

class Verifier {
 public:
  Verifier(Prober& prober, RunRecorder& recorder, Until until)
      : prober_(prober), recorder_(recorder), until_(until) {}

  // The same for another prober's revisions.
  [[nodiscard]] Verifier with(Prober& prober) const { return {prober, recorder_, until_}; }

  [[nodiscard]] Claim claim_about(std::vector<Witness> witnesses) const;
  [[nodiscard]] Claim claim_about(const Revision& before, const Revision& after, MetricClaim metric) const;

  // `bad_end` is where the failure was first seen.
  void verify(FindingRecord& record, const Claim& claim, const std::optional<Revision>& bad_end);

  // For an answer that names nobody, such as that the good end fails too: whether clean builds behave as the
  // search saw.
  void check(const std::vector<Revision>& revisions);

  // The same for a metric. `is_borne_out` gets nothing if one of the two cannot be measured.
  void check(const Claim& claim, const std::function<bool(const std::optional<Comparison>&)>& is_borne_out);

  // A finding must explain the bad end as it is now, so a remembered failure there is tested once more.
  void check_memory(const Revision& revision);

  // For runs that vary too much to name a commit. Stale runs that are mixed with new ones look just the same.
  void doubt_memory(const std::vector<Witness>& witnesses);

 private:
  [[nodiscard]] bool can_trust_less() const { return prober_.runner().trust != Trust::only_sides; }
  Ruling ask(const Claim& claim, const std::optional<Revision>& bad_end);
  void learn_from(const Revision& revision, const SideRuns& side, const Remedies& remedies);
  void withhold(Finding& finding, const Objection& objection) const;

  Prober& prober_;
  RunRecorder& recorder_;
  Until until_;
};

}  // namespace bisect
