// A result that comes from the sandbox, and not from the toolchain, is no verdict.
#pragma once

#include "bisect/base/read_trace.h"
#include "bisect/model/outcome.h"
#include "recipes/run/stage.h"

namespace bisect {

// Throws MachineError if the trace shows that the steps would have gone otherwise in the user's shell.
void throw_if_sandbox_showed(const Cell& cell, const std::vector<Access>& accesses, const Stage& stage,
                             const Inside& inside);

}  // namespace bisect
