// How much of the toolchain a search builds. The bad end decides, because its failure is the one thing that a
// partial build is known to have to show.
#pragma once

#include "src/run/run_context.h"

namespace bisect {

// For the bad end's first test. A proof needs the failure from a build that can be relied on, and this can be
// that build. A search that stops early begins with the least that might do.
Extent extent_of_bad_end(RunContext& run, size_t recipe, Until until);

// Once the bad end has failed: holds the builds that the search is to use against that. Throws Contradiction
// if the failure itself was seen on one that does not serve.
void try_partial_builds(RunContext& run, size_t recipe);

}  // namespace bisect
