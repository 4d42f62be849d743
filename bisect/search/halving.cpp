#include "bisect/search/halving.h"

#include <algorithm>
#include <numeric>

namespace bisect {
namespace {

// Below this weight, one way down a span stands for all of them.
constexpr double weight_worth_branching = 1.0 / 64;

// Steps of no weight would be peeled off one by one, where a real search would halve them.
constexpr double share_spread_evenly = 1e-5;

}  // namespace

Weights::Weights(const std::vector<double>& by_step) : before_{0} {
  const double total = std::accumulate(by_step.begin(), by_step.end(), 0.0);
  for (const double weight : by_step)
    before_.push_back(before_.back() + weight / total + share_spread_evenly / double(by_step.size()));
}

size_t Weights::split(Span span, double share) const {
  const double target = before_[span.first] + share * of(span);
  const auto lowest = before_.begin() + std::ptrdiff_t(span.first) + 1;
  auto found = std::lower_bound(lowest, before_.begin() + std::ptrdiff_t(span.last), target);
  if (found != lowest && target - *(found - 1) < *found - target) --found;
  return size_t(found - before_.begin()) - 1;
}

Halving::Halving(const CostModel& costs, size_t last)
    : overhead_(costs.build_overhead + costs.test_seconds + 1e-3),
      work_(last + 1),
      even_(std::vector<double>(last + 1, 1)) {
  if (costs.unit_seconds.empty()) return;
  const std::vector<double> file_seconds = costs.file_seconds();
  CostTally changed(costs);
  for (size_t step = 1; step <= last; ++step) changed.add(costs.step_files[step]);
  ceiling_ = changed.seconds();
  for (size_t step = 1; step <= last; ++step) {
    double seconds = 0;
    for (const auto file : costs.step_files[step]) seconds += file_seconds[file];
    work_[step] = work_[step - 1] + std::min(seconds, ceiling_);
  }
}

double Halving::seconds(Span span, const Weights& weights) const { return descend(span, weights, true); }

double Halving::seconds_beside_the_answer(Span span, const Weights& weights) const {
  return descend(span, weights, false);
}

double Halving::descend(Span span, const Weights& weights, bool counts_answer) const {
  if (span.first >= span.last) return 0;
  const size_t position = weights.split(span, 0.5);
  const double distance = std::min(work_[position] - work_[std::max<size_t>(span.first, 1) - 1],
                                   work_[span.last] - work_[position]);
  const double share = counts_answer ? 1 : 1 - weights.of({position, position + 1}) / weights.of(span);
  const double price = share * (overhead_ + (distance > 0 ? ceiling_ * distance / (distance + ceiling_) : 0));
  const Span below{span.first, position};
  const Span above{position + 1, span.last};
  const double chance_below = weights.of(below) / weights.of(span);
  if (weights.of(span) < weight_worth_branching)
    return price + descend(chance_below > 0.5 ? below : above, weights, counts_answer);
  return price + chance_below * descend(below, weights, counts_answer) +
         (1 - chance_below) * descend(above, weights, counts_answer);
}

}  // namespace bisect
