// What a tip's results mean for the checks and their regressions. It only notes which searches are due.
#pragma once

#include "src/track/tip_test.h"

namespace bisect {

// After a force-push, moves what the state rests on to commits that are still on the branch.
void follow_rewritten_branch(SuiteState& state, const Repository& repository, const std::string& tip);

void note_result(Tracking& tracking, const CheckConfig& check, const TipResult& result,
                 const std::string& tip);

void note_checks_that_left(SuiteState& state, const TrackConfig& config);

Regression& open_regression(SuiteState& state, const std::string& check);

}  // namespace bisect
