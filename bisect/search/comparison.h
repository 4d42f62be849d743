// Telling revisions apart by a noisy number.
//
// They are sampled in turn until a rank test decides, or shows that any difference is too small to count. A
// number that is the same in all the first rounds is taken as exact.
#pragma once

#include <functional>

#include "bisect/search/problem.h"

namespace bisect {

// By position asked for, then by round.
using Samples = std::vector<std::vector<double>>;

// For a comparison of two revisions, so that a slow test does not take all day.
size_t most_rounds_for(double test_seconds);

class Meter {
 public:
  virtual ~Meter() = default;

  // Builds the position. Nothing if it can be measured.
  virtual std::optional<Sighting> obstacle_at(size_t position) = 0;

  // Such positions differ by noise alone.
  virtual bool same_binaries(size_t /*a*/, size_t /*b*/) { return false; }

  // The first rounds of the series that belongs to this set of positions, taking what is still missing.
  virtual Samples samples(const std::vector<size_t>& positions, size_t rounds) = 0;

  // Whether an earlier invocation has begun that series.
  virtual bool has_samples(const std::vector<size_t>& /*positions*/) { return false; }

  virtual size_t most_rounds() { return most_rounds_for(0); }

  // Brings the prior, the costs and the positions that are built up to date.
  virtual void update(Problem& /*problem*/, Evidence& /*evidence*/) {}
};

struct Comparison {
  Effect effect;
  bool differs = false;
};

class MetricComparer {
 public:
  // `least_effect` is a share of the value, or zero for the default. `whole_change` is the change that is
  // being explained, or zero while that is not known.
  MetricComparer(Meter& meter, double least_effect, double whole_change)
      : meter_(meter), least_effect_(least_effect), whole_change_(whole_change) {}

  Comparison compare(size_t low, size_t high);

  // Bad if the position is nearer to `high` than to `low`, which differ by `effect`.
  Verdict side_of(size_t low, size_t position, size_t high, const Effect& effect);

 private:
  Samples sample_until(const std::vector<size_t>& positions,
                       const std::function<bool(const Samples&)>& decided);
  [[nodiscard]] double least_change(double value, bool is_exact) const;
  [[nodiscard]] Comparison comparison_of(const Samples& samples) const;

  Meter& meter_;
  double least_effect_;
  double whole_change_;
};

}  // namespace bisect
