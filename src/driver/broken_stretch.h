// Looking inside a stretch that cannot be judged, by moving the commits that ended it back onto its
// revisions.
#pragma once

#include "bisect/search/problem.h"
#include "src/driver/bench.h"

namespace bisect {

// Only a lead: the trees are altered, and a repair may itself be what changes the verdict.
std::optional<LeadRecord> look_inside_stretch(Bench& bench, const Route& route, const Bracket& bracket);

}  // namespace bisect
