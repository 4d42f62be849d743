// What a finding means when its candidates include merges.
#pragma once

#include <functional>

#include "bisect/search/problem.h"
#include "src/driver/bench.h"

namespace bisect {

struct Searched {
  Route route;
  Bracket bracket;
};

class MergeDescent {
 public:
  MergeDescent(Bench& bench, std::function<Searched(Route)> search)
      : bench_(bench), search_(std::move(search)) {}

  // A merge is the finding only if all its parents have the old behaviour. Otherwise the search goes on in
  // the branch that it merged, and this returns what came of that. Where a branch cannot be searched, its
  // commits join the finding's candidates.
  std::optional<Searched> descend(const Searched& outer, Finding& finding);

 private:
  std::optional<Searched> search_branch(const Revision& merge, const std::string& parent, bool merge_is_new,
                                        Finding& finding);

  Bench& bench_;
  std::function<Searched(Route)> search_;
  std::set<std::string> searched_;  // merged parents
};

}  // namespace bisect
