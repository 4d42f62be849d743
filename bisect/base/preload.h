// Small libraries that are loaded into other programs to watch them. They are compiled on this machine.
#pragma once

#include "bisect/base/process.h"

namespace bisect {

// The variables that load the library, which is compiled into `folder` unless it is there. Empty if this
// system cannot preload, or has no compiler.
Environment preload(const std::string& source, const fs::path& folder);

}  // namespace bisect
