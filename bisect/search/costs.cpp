#include "bisect/search/costs.h"

#include <algorithm>
#include <numeric>

namespace bisect {

CostTally::CostTally(const CostModel& model)
    : model_(model), files_seen_(model.file_users.size()), units_seen_(model.unit_seconds.size()) {}

Numbers CostTally::add(const Numbers& files) {
  Numbers fresh;
  for (const auto file : files) {
    if (files_seen_[file]) continue;
    files_seen_[file] = true;
    for (const auto unit : model_.file_users[file]) {
      if (units_seen_[unit]) continue;
      units_seen_[unit] = true;
      seconds_ += model_.unit_seconds[unit];
      fresh.push_back(unit);
    }
  }
  return fresh;
}

std::vector<double> CostTally::seconds_by_file() const {
  std::vector<double> all;
  for (const auto& users : model_.file_users) {
    double& seconds = all.emplace_back();
    for (const auto unit : users) seconds += units_seen_[unit] ? 0 : model_.unit_seconds[unit];
  }
  return all;
}

std::vector<double> CostModel::file_seconds() const { return CostTally(*this).seconds_by_file(); }

double CostModel::full_build() const {
  return std::accumulate(unit_seconds.begin(), unit_seconds.end(), 0.0);
}

double CostModel::seconds_for(const Numbers& files) const {
  CostTally tally(*this);
  tally.add(files);
  return tally.seconds();
}

std::vector<double> CostModel::compile_seconds(const std::set<size_t>& built, size_t first,
                                               size_t last) const {
  std::vector<double> seconds(last - first + 1);
  if (unit_seconds.empty()) return seconds;
  const size_t end = step_files.size();
  for (size_t start = first; start <= last;) {
    if (built.contains(start)) {
      ++start;
      continue;
    }
    const auto next = built.upper_bound(start);
    const bool has_left = next != built.begin();
    const size_t left = has_left ? *std::prev(next) : 0;
    const size_t right = next == built.end() ? end : *next;

    // A unit is missing from the cache at positions [dirty_from, dirty_until).
    std::vector<size_t> dirty_from(unit_seconds.size(), has_left ? end : 0);
    std::vector<size_t> dirty_until(unit_seconds.size(), right == end ? end : 0);
    CostTally upward(*this);
    for (size_t step = left + 1; has_left && step < right; ++step) {
      for (const auto unit : upward.add(step_files[step])) dirty_from[unit] = step;
    }
    CostTally downward(*this);
    for (size_t step = right; right != end && step > left; --step) {
      for (const auto unit : downward.add(step_files[step])) dirty_until[unit] = step;
    }

    const size_t stop = std::min(right, last + 1);
    std::vector<double> change(stop - start + 1);
    for (size_t unit = 0; unit < unit_seconds.size(); ++unit) {
      if (dirty_from[unit] >= dirty_until[unit]) continue;
      change[std::clamp(dirty_from[unit], start, stop) - start] += unit_seconds[unit];
      change[std::clamp(dirty_until[unit], start, stop) - start] -= unit_seconds[unit];
    }
    std::partial_sum(change.begin(), change.end() - 1,
                     seconds.begin() + static_cast<std::ptrdiff_t>(start - first));
    start = stop;
  }
  return seconds;
}

}  // namespace bisect
