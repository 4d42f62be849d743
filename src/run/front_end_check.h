// A finding about a front end's IR is worth something only if the real front end has the same failure.
#pragma once

#include "src/run/run_context.h"

namespace bisect {

// For a recipe whose failure is known. It runs the test with the real front end, and records that one's IR.
// False if the two differ; the record's message then says how.
bool front_end_agrees(RunContext& run, size_t recipe);

}  // namespace bisect
