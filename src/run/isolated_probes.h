// When a search of commits has its probes compile only the files that the failure needs.
#pragma once

#include "src/run/run_context.h"

namespace bisect {

// For a bad end that is known to fail. `good_release` is an installed one that passes. If it pays and the
// files are found, the recipe is replaced, and it throws StartAgain.
void try_isolated_probes(RunContext& run, size_t recipe, const Revision& bad,
                         const std::optional<Toolchain>& good_release);

}  // namespace bisect
