#include "bisect/search/ranks.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace bisect {
namespace {

double nth_smallest(std::vector<double>& values, size_t n) {
  std::nth_element(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(n), values.end());
  return values[n];
}

}  // namespace

double median_of(std::vector<double> values) {
  return (nth_smallest(values, values.size() / 2) + nth_smallest(values, (values.size() - 1) / 2)) / 2;
}

double signed_rank_z(const std::vector<double>& differences) {
  std::vector<double> sorted = differences;
  std::erase(sorted, 0.0);
  std::sort(sorted.begin(), sorted.end(), [](double a, double b) { return std::abs(a) < std::abs(b); });
  double sum = 0;
  double variance = 0;
  for (size_t first = 0, end = 0; first < sorted.size(); first = end) {
    while (end < sorted.size() && std::abs(sorted[end]) == std::abs(sorted[first])) ++end;
    const double rank = double(first + end + 1) / 2;  // ties share theirs
    for (size_t i = first; i < end; ++i) sum += std::copysign(rank, sorted[i]);
    variance += rank * rank * double(end - first);
  }
  return variance > 0 ? sum / std::sqrt(variance) : 0;
}

Shift shift_of(const std::vector<double>& differences, double z) {
  std::vector<double> means;
  for (size_t i = 0; i < differences.size(); ++i) {
    for (size_t j = 0; j <= i; ++j) means.push_back((differences[i] + differences[j]) / 2);
  }
  const auto n = double(differences.size());
  const double outside = double(means.size()) / 2 - z * std::sqrt(n * (n + 1) * (2 * n + 1) / 24);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (outside < 0) return {median_of(means), -infinity, infinity};
  return {median_of(means), nth_smallest(means, size_t(outside)),
          nth_smallest(means, means.size() - 1 - size_t(outside))};
}

}  // namespace bisect
