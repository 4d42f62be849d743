// Reads a failed build's output and decides whose fault it is.
#pragma once

#include <string>

#include "bisect/base/process.h"
#include "bisect/model/builder.h"

namespace bisect {

// Throws MachineError if the machine is at fault. Paths under `source` are shown relative to it.
Unbuildable diagnose_build(const ProcessResult& result, const fs::path& source);

// CMake takes a check whose compiler was killed for a check that failed, and goes on. Throws MachineError if
// its log of checks shows one.
void throw_if_a_check_was_killed(const std::string& log);

}  // namespace bisect
