// What the planner answers, and how its answers enter the evidence.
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
  double seconds = 0;       // the estimate for it
  bool is_halving = false;  // the clues point elsewhere, but have lost all the time that they may
  double most_seconds_left = 0;
  double likely_seconds_left = 0;  // for probes that follow the belief, other than the answer's two
};

// Call before the verdict is among the evidence.
void enter_probe(Evidence& evidence, const Plan& plan);
void enter_transplant(Evidence& evidence, const Plan& plan, Experiment experiment);

}  // namespace bisect
