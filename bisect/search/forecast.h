// What the rest of a search will take.
#pragma once

#include "bisect/search/plan.h"

namespace bisect {

struct Forecast {
  double probes = 0;
  double transplants = 0;
};

// The mean of simulated searches, for culprits spread evenly over the belief.
Forecast forecast(const Problem& problem, const Evidence& evidence);

struct TimeLeft {
  double least = 0;
  double most = 0;
  double likely = 0;
};

// From a first guess that is right, to clues that all mislead. Broken stretches and flaky tests come on top.
TimeLeft time_left(const Problem& problem, const Evidence& evidence, const Plan& next, bool verifies);

}  // namespace bisect
