#include "recipes/run/time_limits.h"

#include <algorithm>
#include <utility>

namespace bisect {
namespace {

constexpr double shortest_limit = 5;
constexpr double shortest_patient_limit = 20;
constexpr double times_slowest_run = 10;
constexpr double patient_times_slowest_run = 15;
constexpr double stretch_factor = 4;
constexpr double proof_factor = 8;

}  // namespace

bool TimeLimits::stretch() { return !chosen_ && slowest_ == 0 && !std::exchange(stretched_, true); }

double TimeLimits::limit(Patience patience) const {
  if (chosen_) return *chosen_;
  if (slowest_ == 0) return std::max(shortest_patient_limit, blind_wait_) * (stretched_ ? stretch_factor : 1);
  if (patience == Patience::high)
    return std::max(shortest_patient_limit, patient_times_slowest_run * slowest_);
  return std::max(shortest_limit, times_slowest_run * slowest_);
}

double TimeLimits::hang_limit() const { return chosen_.value_or(proof_factor * limit(Patience::high)); }

bool TimeLimits::still_holds(const Outcome& outcome, Patience patience) const {
  if (!outcome.timed_out()) return !chosen_ || outcome.slowest_finished_cell() <= *chosen_;
  // Run times wobble, and a limit that has grown a little is no reason to wait again.
  return outcome.time_limit >= limit(patience) * (chosen_ ? 1 : 0.5);
}

}  // namespace bisect
