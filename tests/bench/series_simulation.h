// The change-point detector on seeded series, fed one point at a time as tracking does. Shared by the
// benchmark and the unit tests.
#pragma once

#include <functional>
#include <random>

#include "bisect/search/change_points.h"

namespace bisect {

struct Alarm {
  size_t raised_at = 0;
  ChangePoint change;
};

// The noise has a deviation of 1 on a level of 20; `outliers` is the share of points that are 10 too high.
inline std::vector<Alarm> alarms_in(size_t points, const std::function<double(size_t)>& shift, unsigned seed,
                                    double outliers = 0) {
  std::mt19937 rng(seed);
  std::vector<double> values;
  std::vector<Alarm> alarms;
  for (size_t start = 0; values.size() < points;) {
    const double noise = std::normal_distribution()(rng);
    values.push_back(20 + shift(values.size()) + noise +
                     (std::bernoulli_distribution(outliers)(rng) ? 10 : 0));
    const auto change = find_change(values, start, 0.01);
    if (!change) continue;
    alarms.push_back({values.size() - 1, *change});
    start = change->is_drift ? values.size() - 1 : change->index;
  }
  return alarms;
}

struct SeriesFigures {
  double steps_found = 0;  // within 20 points, and placed closely enough for the search to cover them
  double delay = 0;        // in points
  double drifts_found = 0;
  double false_alarms = 0;  // in 1,000 points
  double false_alarms_with_outliers = 0;
};

inline SeriesFigures simulate_series(unsigned trials) {
  SeriesFigures mean;
  for (unsigned seed = 0; seed < trials; ++seed) {
    const size_t at = 20 + seed % 80;
    const double size = seed % 2 == 0 ? 3 : -3;
    for (const auto& [raised_at, change] : alarms_in(
             at + 20, [&](size_t i) { return i >= at ? size : 0; }, seed)) {
      if (raised_at < at || change.index > at + 3) continue;
      mean.steps_found += 1.0 / trials;
      mean.delay += double(raised_at + 1 - at) / trials;
      break;
    }
    mean.drifts_found += alarms_in(
                             200, [](size_t i) { return 3 * double(i) / 200; }, seed)
                                 .empty()
                             ? 0
                             : 1.0 / trials;
    const auto flat = [](size_t /*i*/) { return 0.0; };
    mean.false_alarms += double(alarms_in(250, flat, seed).size()) * 4 / trials;
    mean.false_alarms_with_outliers += double(alarms_in(250, flat, seed, 0.02).size()) * 4 / trials;
  }
  return mean;
}

}  // namespace bisect
