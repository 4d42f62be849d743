// When a test is run again. This is the one policy, for searching, verifying, tracking and fleets.
//
// While nothing shows that a test is flaky, repeats are insurance, and must not add much to the wait. Once a
// toolchain has both passed and failed, there is no answer without them, whatever they cost.
#pragma once

#include <cstddef>

#include "bisect/model/verdict.h"

namespace bisect {

enum class Doubt {
  may_be_stray,   // a failure that is not the one sought could be the machine's, and never come back
  may_be_noisy,   // a number could differ from run to run
  may_be_flaky,   // a verdict could differ from run to run
  may_be_hidden,  // a failure that was expected has not shown yet
};

// How many runs that agree put the doubt to rest.
size_t runs_for(Doubt doubt);

// How many runs the insurance may take, in a bisection that has lasted `seconds_so_far`.
size_t affordable_runs(double test_seconds, double seconds_so_far);

// The planner's allowance of repeats for a whole route.
size_t most_repeats(bool is_flaky, double test_seconds, double seconds_so_far);

double log_odds_of_bad(const Runs& runs, const FailureRates& rates);

// For a flaky test: whether these runs make one revision's verdict nearly certain, or no more would.
bool is_firm(const Runs& runs, const FailureRates& rates);

}  // namespace bisect
