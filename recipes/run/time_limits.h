// How long a run may take before it is a hang.
//
// No fixed number suits both a release and an unoptimised build, so the limit follows the slowest run
// that has finished on builds of the same profile. A hang is only as good as its limit: when the limit
// grows, earlier hangs are run again. A hang that an answer rests on gets the patient limit, and its proof a
// far longer one.
#pragma once

#include <algorithm>
#include <optional>

#include "bisect/model/outcome.h"

namespace bisect {

enum class Patience { normal, high };

class TimeLimits {
 public:
  explicit TimeLimits(std::optional<double> chosen) : chosen_(chosen) {}

  void learn(const Outcome& outcome) { slowest_ = std::max(slowest_, outcome.slowest_finished_cell()); }

  // Until some run has finished, it is worth waiting for a share of what a build costs.
  void learn_build(double seconds) { blind_wait_ = std::max(blind_wait_, seconds / 10); }

  // For when every run so far has timed out. False if there is no point in waiting longer.
  bool stretch();

  [[nodiscard]] std::optional<double> chosen() const { return chosen_; }
  [[nodiscard]] double limit(Patience patience) const;

  // The user's own limit says what a hang is, so that one is never stretched.
  [[nodiscard]] double hang_limit() const;

  // Whether the outcome would be the same under today's limit.
  [[nodiscard]] bool still_holds(const Outcome& outcome, Patience patience) const;

 private:
  std::optional<double> chosen_;
  double slowest_ = 0;
  double blind_wait_ = 0;
  bool stretched_ = false;
};

}  // namespace bisect
