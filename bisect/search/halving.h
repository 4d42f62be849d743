// What it costs to finish a search by halving. It is the yardstick for every other choice.
//
// Pricing each imagined probe file by file would take too long. So a position has a coordinate, the work of
// all the steps up to it, and a probe costs more the further it is from the nearer end of its bracket. The
// curve is within a few points of what LLVM's history shows: 20% of a build at 4 commits, 44% at 16, 82%
// at 64.
#pragma once

#include "bisect/search/problem.h"

namespace bisect {

// How a search weighs the steps, summed so that any span can be split quickly.
class Weights {
 public:
  explicit Weights(const std::vector<double>& by_step);

  [[nodiscard]] double of(Span span) const { return before_[span.last + 1] - before_[span.first]; }

  // The position that comes nearest to having this share of the span's weight at or before it.
  [[nodiscard]] size_t split(Span span, double share) const;

 private:
  std::vector<double> before_;
};

class Halving {
 public:
  Halving(const CostModel& costs, size_t last);

  // The mean time, for culprits drawn by these weights and probes that halve them. Both ends count as built.
  [[nodiscard]] double seconds(Span span, const Weights& weights) const;

  // The same without the probes that turn out to be the culprit or its parent.
  [[nodiscard]] double seconds_beside_the_answer(Span span, const Weights& weights) const;

  // As git does it, with all commits alike.
  [[nodiscard]] double seconds(Span span) const { return seconds(span, even_); }
  [[nodiscard]] size_t middle(Span span) const { return even_.split(span, 0.5); }

  // Of a probe that is far from all that has been built.
  [[nodiscard]] double far_probe() const { return overhead_ + ceiling_; }

 private:
  [[nodiscard]] double descend(Span span, const Weights& weights, bool counts_answer) const;

  double overhead_;
  double ceiling_ = 0;
  std::vector<double> work_;
  Weights even_;
};

}  // namespace bisect
