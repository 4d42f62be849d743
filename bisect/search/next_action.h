// The next probe or transplant, with every verdict taken at its word.
//
// Nearly all of a bisection is compiling, so the aim is the least time in all, not the fewest probes. A probe
// is weighed by its price plus what halving the belief would cost after it, so that a cheap one which leaves
// the dear ones still to do has no appeal. A transplant is taken if it yields its bits for less than those
// probes would. Both must be within the allowance for gambles (allowance.h).
#pragma once

#include "bisect/search/plan.h"

namespace bisect {

Plan plan_on_verdicts(const Problem& problem, const Evidence& evidence);

}  // namespace bisect
