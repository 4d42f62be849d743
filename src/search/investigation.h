// From a known failure to findings: which routes to search, and what their results mean.
#pragma once

#include "src/search/findings.h"
#include "src/search/merges.h"

namespace bisect {

class Investigation {
 public:
  // The prober knows the failure, and `bad` has been seen to show it.
  Investigation(const RevisionLine& line, Revision bad, Prober& prober, RouteHints& hints,
                RunRecorder& recorder, RecipeRecord& record, Until until, size_t width)
      : line_(line),
        bad_(std::move(bad)),
        prober_(prober),
        hints_(hints),
        recorder_(recorder),
        record_(record),
        routes_(prober, hints, recorder, record, until, width),
        verifier_(prober, recorder, until) {}

  // Fills in the record's findings, outcome and message. `hinted` may be good, and is tried before looking
  // further.
  void run(const std::optional<Revision>& good, const std::optional<Revision>& hinted, Find find);

 private:
  Searched search(Route route);
  Searched search(const Revision& good, const Revision& bad);
  FindingRecord verified_finding(Searched& result);
  std::vector<SupersededRecord> go_past_reverts(Searched& result);
  FindingRecord lasting_finding(Searched& result);
  void conclude(Searched result);
  void search_and_conclude(const Revision& good, const Revision& bad);
  void look_outward(FindingKind kind);
  void look_for_more_changes();
  void explain_no_good(const Searched& result);

  const RevisionLine& line_;
  Revision bad_;
  Prober& prober_;
  RouteHints& hints_;
  RunRecorder& recorder_;
  RecipeRecord& record_;
  RouteSearch routes_;
  Verifier verifier_;
  Find find_ = Find::implied;
  std::optional<Revision> oldest_bad_;
};

}  // namespace bisect
