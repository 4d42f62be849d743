// What a finding means when its candidates include merges.
#pragma once

#include <functional>

#include "src/search/verifier.h"

namespace bisect {

struct Searched {
  Route route;
  Bracket bracket;
};

class MergeDescent {
 public:
  MergeDescent(const Repository& repository, Prober& prober, RunRecorder& recorder,
               std::function<Searched(Route)> search)
      : repository_(repository), prober_(prober), recorder_(recorder), search_(std::move(search)) {}

  // A merge is the finding only if all its parents have the old behaviour. Otherwise the search goes on in
  // the branch that it merged, and this returns what came of that. Where a branch cannot be searched, its
  // commits join the finding's candidates. The revisions by which branches were ruled out are added to
  // `witnesses`.
  std::optional<Searched> descend(const Searched& outer, Finding& finding, std::vector<Witness>& witnesses);

 private:
  std::optional<Searched> search_branch(const Revision& merge, const std::string& parent, bool merge_is_new,
                                        Finding& finding, std::vector<Witness>& witnesses);
  void widen(const Searched& outer, const Words& ruled_out, Finding& finding) const;

  const Repository& repository_;
  Prober& prober_;
  RunRecorder& recorder_;
  std::function<Searched(Route)> search_;
  std::set<std::string> searched_;  // merged parents
};

}  // namespace bisect
