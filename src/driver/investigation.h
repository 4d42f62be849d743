// From a known failure to findings: which routes to search, and what their results mean.
#pragma once

#include "src/driver/merges.h"
#include "src/driver/route_search.h"

namespace bisect {

class Investigation {
 public:
  // The prober has its reference, and `bad` has been seen to show it.
  Investigation(Bench& bench, Revision bad) : bench_(bench), bad_(std::move(bad)) {}

  // Fills in the record's findings, outcome and message. `hinted` may be good, and is tried before looking
  // further.
  void run(const std::optional<Revision>& good, const std::optional<Revision>& hinted, Find find);

 private:
  Searched search(Route route);
  bool conclude(Searched result);
  void look_outward(FindingKind kind, const std::optional<Revision>& hinted);
  void look_for_more_changes();
  void explain_no_good(const Searched& result);
  void announce(const Route& route);
  [[nodiscard]] bool has_found(FindingKind kind) const;

  Bench& bench_;
  Revision bad_;
  std::optional<Revision> oldest_bad_;
};

}  // namespace bisect
