// Looking inside a stretch that cannot be judged, by moving the commits that ended it back onto its
// revisions.
#pragma once

#include "src/altered/transplanter.h"

namespace bisect {

// The result is only a lead: the trees are altered, and a repair may itself be what changes the verdict.
std::optional<LeadRecord> look_inside_stretch(const Route& route, const Bracket& bracket, Prober& prober,
                                              Transplanter transplanter, RunRecorder& recorder);

}  // namespace bisect
