// Reads a failed build's output and decides whose fault it is.
#pragma once

#include <string>

#include "bisect/base/process.h"
#include "bisect/model/builder.h"

namespace bisect {

// Throws MachineError if the machine is at fault. Paths under `source` are shown relative to it.
Unbuildable diagnose_build(const ProcessResult& result, const fs::path& source);

}  // namespace bisect
