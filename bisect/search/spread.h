// Several probes at once, for a fleet.
#pragma once

#include "bisect/search/problem.h"

namespace bisect {

// Up to `count` untested positions that split the belief evenly, so one round leaves about 1 / (count + 1) of
// it.
std::vector<size_t> spread_probes(const Problem& problem, const Evidence& evidence, size_t count);

}  // namespace bisect
