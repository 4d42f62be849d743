// Rank statistics for differences that were measured in pairs.
//
// Pairing cancels a machine's drift, and ranks ignore how far out an outlier is.
#pragma once

#include <vector>

namespace bisect {

double median_of(std::vector<double> values);

// Wilcoxon's signed-rank statistic, in standard deviations. Above zero if the differences tend to be.
double signed_rank_z(const std::vector<double>& differences);

struct Shift {
  double estimate = 0;
  double low = 0;
  double high = 0;
};

// The Hodges-Lehmann estimate, and the shifts that the test does not reject at `z`. With too few pairs to
// reject any, the bounds are infinite.
Shift shift_of(const std::vector<double>& differences, double z);

}  // namespace bisect
