// A finding that is taken back before the end of the range does not explain that end.
//
// If the commit that takes it back has the old behaviour, the answer lies after that commit. If not, a second
// change came in while the first was still there, and no real revision shows it alone. It is then looked for
// in the revisions between the two, each with the first change taken out.
#pragma once

#include "bisect/history/taken_back.h"
#include "src/search/verifier.h"

namespace bisect {

// A commit that says it reverts another, or puts some of its lines back.
struct Undoing {
  size_t position = 0;
  bool says_so = false;
  TakenBack lines;
};

// Those of the line's first commit.
std::vector<Undoing> undoings_along(const std::vector<Revision>& line, const Repository& repository);

struct Reversal {
  Revision by;
  std::optional<FindingRecord> hidden;  // the second change, where the old behaviour does not return at `by`
};

// `end` is the end of the range that descends from the finding. Nothing if the finding explains it.
std::optional<Reversal> look_for_reversal(const Finding& finding, const Revision& end,
                                          const Repository& repository, Prober& prober,
                                          Transplanter transplanter, const Verifier& verifier,
                                          RunRecorder& recorder);

}  // namespace bisect
