// Tells GitHub about a suite's regressions, as far as its [github] table asks.
#pragma once

#include "src/report/build_command.h"
#include "src/store/tracking.h"
#include "src/track/config.h"

namespace bisect {

// What fails is tried again by the next pass.
void post_regressions(const TrackConfig& config, const Store& store, const SuiteState& state,
                      BuildCommand build_command, Log& log);

}  // namespace bisect
