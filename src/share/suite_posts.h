// Tells GitHub about a suite's regressions, as far as its [github] table asks.
#pragma once

#include "src/report/masking.h"
#include "src/track/pass.h"

namespace bisect {

// What fails is tried again by the next pass.
void post_regressions(Tracking& tracking, BuildCommand build_command);

}  // namespace bisect
