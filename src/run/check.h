// `bisect check`: one verdict for each toolchain, without a search.
#pragma once

#include "src/run/run_context.h"

namespace bisect {

// For a search that was given no end. It tests each release, and says in the record why if none will do.
std::optional<Revision> release_with_the_failure(RunContext& run, size_t recipe);

// Without --bad, the failure of that release defines "bad".
void check_toolchains(RunContext& run, size_t recipe);

}  // namespace bisect
