// The search for steps in a noisy number.
//
// A range whose ends differ is narrowed by the planner: a revision counts as bad if it is nearer to the bad
// end, with all three sampled in turn until a rank test decides. The two neighbours that remain are then
// compared on samples of their own, and only that comparison makes a finding. The parts of the range on
// either side are searched in the same way, which finds further steps and also mends a wrong turn.
#pragma once

#include "bisect/search/problem.h"

namespace bisect {

// By position asked for, then by round.
using Samples = std::vector<std::vector<double>>;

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

  virtual size_t most_rounds() { return 400; }

  // Also sets which positions are built and ready.
  virtual const Problem& problem(Evidence& evidence) = 0;
};

struct MetricStep {
  Bracket bracket;
  Effect effect;  // from the bracket's good side to its bad side
};

struct MetricResult {
  Effect ends;
  bool ends_differ = false;
  std::vector<MetricStep> steps;  // by position
  bool gave_up = false;           // on a difference that no single step accounts for
};

// Both ends can be measured. `least_effect` is a share of the value; zero is for the default.
MetricResult search_metric(Meter& meter, size_t last, double least_effect);

}  // namespace bisect
