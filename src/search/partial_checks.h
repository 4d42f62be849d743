// Holds partial builds against whole ones before the proof does.
#pragma once

#include "bisect/history/route.h"
#include "src/probe/prober.h"

namespace bisect {

// For a revision that has been seen on a partial build. The whole one then stands for it. Throws
// Contradiction if the two disagree.
void compare_with_whole_build(Prober& prober, const Revision& revision);

// For one that is known to fail. The runs are no evidence.
bool shows_failure_in_part(Prober& prober, const Revision& revision);

// A file that is left out shows most often as an option or a pass that the program does not know. So a
// revision that fails in neither end's way is compared with a whole build, once for each such way.
void check_partial_obstacles(Prober& prober, const Route& route);

}  // namespace bisect
