// What a probe costs at each position, given what has been built and stored.
#pragma once

#include "bisect/search/problem.h"

namespace bisect {

class ProbePrices {
 public:
  ProbePrices(const Problem& problem, const Evidence& evidence, size_t first, size_t last)
      : costs_(problem.costs),
        ready_(evidence.ready),
        first_(first),
        compiling_(costs_.compile_seconds(evidence.built, first, last)) {}

  [[nodiscard]] double compiling(size_t position) const { return compiling_[position - first_]; }
  double operator()(size_t position) const {
    return (ready_.contains(position) ? 0 : costs_.build_overhead + compiling_[position - first_]) +
           costs_.test_seconds + 1e-3;
  }

 private:
  const CostModel& costs_;
  const std::set<size_t>& ready_;
  size_t first_;
  std::vector<double> compiling_;
};

}  // namespace bisect
