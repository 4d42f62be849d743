// The line of commits from the good end to the bad end.
//
// It runs backward in time from the good end to the merge base, then forward to the bad end; either
// part may be empty. So one search serves every case: a change from good to bad on the forward part
// is a cause, and one on the backward part is a fix.
#pragma once

#include <string>
#include <vector>

#include "bisect/history/repository.h"
#include "bisect/model/verdict.h"

namespace bisect {

struct Route {
  std::vector<Revision> revisions;  // good end first
  size_t base = 0;                  // the position of the oldest

  [[nodiscard]] size_t last() const { return revisions.size() - 1; }
  [[nodiscard]] bool diverges() const { return base > 0 && base < last(); }

  // Step i leads from position i - 1 to position i.
  [[nodiscard]] FindingKind kind_of(size_t step) const {
    return step > base ? FindingKind::cause : FindingKind::fix;
  }
  [[nodiscard]] const Revision& commit_of(size_t step) const {
    return revisions[step > base ? step : step - 1];
  }

  // Whether moving the step onto that position takes its commit back, as opposed to applying it.
  [[nodiscard]] bool undoes(size_t step, size_t position) const {
    return (step <= position) == (step > base);
  }
};

// Both throw UsageError if the two share no history.
std::string common_ancestor(const Repository& repository, const std::string& good, const std::string& bad);
Route route_between(const Repository& repository, const std::string& good, const std::string& bad);

}  // namespace bisect
