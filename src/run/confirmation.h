// `--confirm-with`: whether the findings also hold in another profile, such as the one that the user ships.
#pragma once

#include "src/run/run_context.h"

namespace bisect {

// Adds the result to each finding that names a revision. It has no say in `verified`.
void confirm_findings(RunContext& run, size_t recipe);

}  // namespace bisect
