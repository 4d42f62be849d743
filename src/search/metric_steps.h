// The steps in a noisy number.
//
// A range whose ends differ is narrowed: a revision counts as bad if it is nearer to the bad end. The two
// neighbours that remain are then compared on samples of their own, and only that comparison makes a step.
// The parts of the range on either side are searched in the same way, which finds further steps and also
// mends a wrong turn.
#pragma once

#include "bisect/search/comparison.h"

namespace bisect {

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
