#include "bisect/search/comparison.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "bisect/search/ranks.h"
#include "bisect/search/repeats.h"

namespace bisect {
namespace {

// The test is looked at again as rounds come in, so these are stricter than they would be for one look.
constexpr double z_to_differ = 3.4;
constexpr double z_to_take_sides = 2.7;
constexpr double z_of_interval = 1.96;

constexpr double seconds_for_comparison = 1200;
constexpr double rounds_however_slow = 30;
constexpr double rounds_however_quick = 400;

constexpr double default_least_effect = 0.01;
constexpr double least_share_of_exact_change = 0.1;
constexpr double negligible_share = 0.05;  // of the whole change; no more samples are spent on ruling it out

bool is_constant(const Samples& samples) {
  return std::all_of(samples.begin(), samples.end(), [](const std::vector<double>& series) {
    return std::adjacent_find(series.begin(), series.end(), std::not_equal_to<>()) == series.end();
  });
}

std::vector<double> weighted_by_round(const Samples& samples, const std::vector<double>& weights) {
  std::vector<double> sums(samples[0].size());
  for (size_t round = 0; round < sums.size(); ++round) {
    for (size_t i = 0; i < weights.size(); ++i) sums[round] += weights[i] * samples[i][round];
  }
  return sums;
}

}  // namespace

size_t most_rounds_for(double test_seconds) {
  const double affordable = seconds_for_comparison / (2 * test_seconds + 1e-3);
  return size_t(std::clamp(affordable, rounds_however_slow, rounds_however_quick));
}

Samples MetricComparer::sample_until(const std::vector<size_t>& positions,
                                     const std::function<bool(const Samples&)>& decided) {
  for (size_t rounds = runs_for(Doubt::may_be_noisy);; rounds += std::max<size_t>(3, rounds / 4)) {
    const size_t most = meter_.most_rounds();
    Samples samples = meter_.samples(positions, std::min(rounds, most));
    if (is_constant(samples) || decided(samples) || rounds >= most) return samples;
  }
}

// An exact metric such as code size moves a little at most commits, so a step must be a fair part of the
// whole.
double MetricComparer::least_change(double value, bool is_exact) const {
  if (least_effect_ > 0) return least_effect_ * std::abs(value);
  const double least = default_least_effect * std::abs(value);
  return is_exact ? std::min(least, least_share_of_exact_change * std::abs(whole_change_)) : least;
}

Comparison MetricComparer::comparison_of(const Samples& samples) const {
  const std::vector<double> differences = weighted_by_round(samples, {-1, 1});
  const bool is_exact = is_constant(samples);
  const Shift shift =
      is_exact ? Shift{differences[0], differences[0], differences[0]} : shift_of(differences, z_of_interval);
  const double z = std::abs(signed_rank_z(differences));
  const Effect effect{median_of(samples[0]),
                      median_of(samples[1]),
                      shift.estimate,
                      shift.low,
                      shift.high,
                      differences.size(),
                      is_exact ? 0 : std::erfc(z / std::sqrt(2.0))};
  return {effect, (is_exact || z >= z_to_differ) && shift.estimate != 0 &&
                      std::abs(shift.estimate) >= least_change(effect.before, is_exact)};
}

Comparison MetricComparer::compare(size_t low, size_t high) {
  if (meter_.same_binaries(low, high)) return {};
  return comparison_of(sample_until({low, high}, [&](const Samples& samples) {
    const Comparison now = comparison_of(samples);
    const Shift wide = shift_of(weighted_by_round(samples, {-1, 1}), z_to_take_sides);
    return now.differs ||
           std::max(-wide.low, wide.high) <=
               std::max(least_change(now.effect.before, false), negligible_share * std::abs(whole_change_));
  }));
}

Verdict MetricComparer::side_of(size_t low, size_t position, size_t high, const Effect& effect) {
  const auto lean = [](const Samples& samples) {
    return signed_rank_z(weighted_by_round(samples, {-1, 2, -1}));
  };
  const Samples samples = sample_until({low, position, high}, [&](const Samples& so_far) {
    return std::abs(lean(so_far)) >= z_to_take_sides;
  });
  return lean(samples) * effect.change > 0 ? Verdict::bad : Verdict::good;
}

}  // namespace bisect
