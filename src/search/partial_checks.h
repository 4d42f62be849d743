// When a partial build is held against a whole one before the proof does so. Each throws Contradiction if the
// two disagree.
#pragma once

#include "bisect/history/route.h"
#include "src/probe/prober.h"

namespace bisect {

// Tests the revision on the kind of build that it has not been seen on. A whole one then stands for it.
void compare_builds(Prober& prober, const Revision& revision);

// A file that is left out shows most often as an option or a pass that the program does not know. So a
// revision that fails in neither end's way is built whole, once for each such way.
void check_partial_obstacles(Prober& prober, const Route& route);

}  // namespace bisect
