// From a known failure to findings: which routes to search, and what their results mean.
#pragma once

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
  using Edges = std::set<std::pair<std::string, std::string>>;  // a merge and one of its parents

  struct Result {
    Route route;
    Bracket bracket;
  };

  Result search(Route route);
  bool conclude(const Result& result, Edges searched = {});
  std::optional<Result> descend(const Result& result, Finding& finding, Edges& searched);
  void look_outward(FindingKind kind, const std::optional<Revision>& hinted);
  void look_for_more_changes();
  void explain_no_good(const Result& result);
  void announce(const Route& route);
  [[nodiscard]] bool has_found(FindingKind kind) const;

  Bench& bench_;
  Revision bad_;
  std::optional<Revision> oldest_bad_;
};

}  // namespace bisect
