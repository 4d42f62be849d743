// Where a metric's series leaves its level, judged against the series' own noise.
//
// The noise comes from the differences between neighbours, which steps and drift hardly touch. The series is
// looked at after every new point, so the bar is high; a real step clears it a few points later.
#pragma once

#include <optional>
#include <vector>

namespace bisect {

struct ChangePoint {
  size_t index = 0;  // the first point of the new level; for drift, where the old level began
  double before = 0;
  double after = 0;
  bool is_drift = false;
};

// The standard deviation of one point.
double noise_of(const std::vector<double>& values);

// The level in force began at `start`. A change of less than `least_effect` of it does not count.
std::optional<ChangePoint> find_change(const std::vector<double>& values, size_t start, double least_effect);

}  // namespace bisect
