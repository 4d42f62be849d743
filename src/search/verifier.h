// The one verifier. Nothing else sets a finding's `verified`.
//
// The search may rest on incremental builds, remembered verdicts and marks, and no list of what could make
// those wrong is complete. So every revision that an answer rests on is built cleanly and tested now. Where
// that contradicts the search, the search loses first its memory, then its incremental builds, and starts
// again.
#pragma once

#include "src/search/route_search.h"

namespace bisect {

// A revision that an answer rests on, and how it must behave.
struct Witness {
  Revision revision;
  Verdict verdict = Verdict::good;
};

class Verifier {
 public:
  Verifier(Prober& prober, RunRecorder& recorder, Until until)
      : prober_(prober), recorder_(recorder), until_(until) {}

  // The same for another prober's revisions.
  [[nodiscard]] Verifier with(Prober& prober) const { return {prober, recorder_, until_}; }

  // The first witness should be next to all the others, because they may share its objects.
  [[nodiscard]] Halt verify(FindingRecord& record, const std::vector<Witness>& witnesses);

  // For a metric. `is_borne_out` takes new samples from clean builds.
  [[nodiscard]] Halt verify(FindingRecord& record, const std::function<bool()>& is_borne_out);

  // For an answer that names nobody, such as that the good end fails too: whether clean builds behave as the
  // search saw.
  [[nodiscard]] Halt check(const std::vector<Revision>& revisions);
  [[nodiscard]] Halt check(const std::function<bool()>& is_borne_out);

  // A finding must explain the bad end as it is now, so a remembered failure there is tested once more.
  [[nodiscard]] Halt check_memory(const Revision& revision);

  // For runs that vary too much to name a commit. Stale runs that are mixed with new ones look just the same.
  [[nodiscard]] Halt doubt_memory(const std::vector<Witness>& witnesses);

  // Runs the revision on a clean build until it behaves as expected, or it is clear that it does not.
  Awaited<const Observation*> settle(const Witness& witness, const std::vector<Revision>& partners);

 private:
  [[nodiscard]] Halt check_one(const Revision& revision, const std::vector<Revision>& partners);
  [[nodiscard]] Halt discredit(const std::string& contradiction, bool may_be_memory, bool binaries_agree);
  void conclude(FindingRecord& record, const std::string& objection) const;

  Prober& prober_;
  RunRecorder& recorder_;
  Until until_;
};

}  // namespace bisect
