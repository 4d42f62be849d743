// `bisect check`: one verdict for each toolchain, without a search.
#pragma once

#include "src/run/run_context.h"

namespace bisect {

// Without --bad, the failure of the newest toolchain that has one defines "bad".
void check_toolchains(RunContext& run, size_t recipe);

}  // namespace bisect
