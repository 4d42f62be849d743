#include "bisect/search/change_points.h"

#include <algorithm>
#include <cmath>

#include "bisect/search/ranks.h"

namespace bisect {
namespace {

constexpr size_t points_for_noise = 200;
constexpr size_t fewest_points = 8;
constexpr size_t fewest_on_each_side = 3;  // so that one or two slow runs are not a step

std::vector<double> slice(const std::vector<double>& values, size_t first, size_t end) {
  return {values.begin() + static_cast<std::ptrdiff_t>(first),
          values.begin() + static_cast<std::ptrdiff_t>(end)};
}

// Each point is pulled to within three deviations of the median of it and its neighbours.
std::vector<double> without_outliers(const std::vector<double>& values, double noise) {
  std::vector<double> kept;
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t first = std::min(i - std::min<size_t>(i, 2), values.size() - 5);
    const double usual = median_of(slice(values, first, first + 5));
    kept.push_back(std::clamp(values[i], usual - 3 * noise, usual + 3 * noise));
  }
  return kept;
}

struct Explanation {
  double gain = 0;  // in the sum of squares
  size_t split = 0;
  double before = 0;
  double after = 0;
};

Explanation best_step(const std::vector<double>& values) {
  double total = 0;
  for (const double value : values) total += value;
  Explanation best;
  double sum = 0;
  for (size_t split = 1; split + fewest_on_each_side <= values.size(); ++split) {
    sum += values[split - 1];
    const auto left = double(split);
    const auto right = double(values.size() - split);
    const double gain = std::pow((total - sum) / right - sum / left, 2) * left * right / (left + right);
    if (split >= fewest_on_each_side && gain > best.gain)
      best = {gain, split, sum / left, (total - sum) / right};
  }
  return best;
}

// The new level must show in more than its two farthest points.
bool lasts(const std::vector<double>& level, const Explanation& step) {
  std::vector<double> shares;
  for (size_t i = step.split; i < level.size(); ++i)
    shares.push_back((level[i] - step.before) / (step.after - step.before));
  std::sort(shares.begin(), shares.end());
  shares.resize(shares.size() - 2);
  return median_of(shares) > 0.6;
}

Explanation best_line(const std::vector<double>& values) {
  const double middle = double(values.size() - 1) / 2;
  double mean = 0;
  double moment = 0;
  double spread = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    mean += values[i] / double(values.size());
    moment += (double(i) - middle) * (values[i] - values[0]);
    spread += std::pow(double(i) - middle, 2);
  }
  return {moment * moment / spread, 0, mean - middle * moment / spread, mean + middle * moment / spread};
}

}  // namespace

double noise_of(const std::vector<double>& values) {
  std::vector<double> jumps;
  for (size_t i = values.size() - std::min(values.size(), points_for_noise) + 1; i < values.size(); ++i)
    jumps.push_back(std::abs(values[i] - values[i - 1]));
  if (jumps.empty()) return 0;
  const double cap = 4 * median_of(jumps);  // about 2.7 deviations of a jump
  double squares = 0;
  for (const double jump : jumps) squares += std::pow(std::min(jump, cap), 2);
  return std::sqrt(squares / double(2 * jumps.size()));
}

std::optional<ChangePoint> find_change(const std::vector<double>& values, size_t start, double least_effect) {
  if (values.size() < start + fewest_points) return std::nullopt;
  const double noise = noise_of(values);
  const std::vector<double> level = without_outliers(slice(values, start, values.size()), noise);
  const Explanation step = best_step(level);
  const Explanation line = best_line(level);
  const bool is_drift = line.gain > step.gain;
  const Explanation& best = is_drift ? line : step;
  // The noise of a short series is itself uncertain.
  const double bar = 4.6 + 40 / double(std::min(values.size(), points_for_noise));
  const double size = std::abs(best.after - best.before);
  if (best.gain <= std::pow(bar * noise, 2) || size <= least_effect * std::abs(best.before))
    return std::nullopt;
  if (!is_drift && !lasts(level, step)) return std::nullopt;
  return ChangePoint{start + best.split, best.before, best.after, is_drift};
}

}  // namespace bisect
