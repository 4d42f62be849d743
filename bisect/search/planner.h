// Evidence in, next action out.
//
// Nearly all of a bisection is compiling, so the planner does not halve the commits. It weighs every
// possible probe, and the best group of commits to transplant, by the bits that it should yield for each
// second that it costs. It concludes from real verdicts alone: priors, costs and transplants decide only
// the order of the probes. A conclusion stands once repeated runs have made it nearly certain (noise.h).
#pragma once

#include <variant>

#include "bisect/search/problem.h"

namespace bisect {

// For a position that has been tested, it means one more run.
struct Probe {
  size_t position = 0;
  bool is_clean = false;  // the answer is expected here, so building it cleanly now spares building it twice
};

// A bracket is the conclusion: no probe that is left can narrow it.
using Action = std::variant<Probe, Transplant, Bracket>;

struct Plan {
  Action action;
  double seconds = 0;  // the estimate for it
};

Plan plan_next(const Problem& problem, const Evidence& evidence);

struct Forecast {
  double probes = 0;
  double transplants = 0;
  double seconds = 0;
};

// The mean of simulated searches, for culprits spread evenly over the belief.
Forecast forecast(const Problem& problem, const Evidence& evidence);

}  // namespace bisect
