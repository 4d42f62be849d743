// Small libraries that are loaded into other programs to watch them. Their source is in preloaded/, and is
// compiled on the user's machine.
#pragma once

#include "bisect/base/process.h"

namespace bisect {

// The variables that load the library, which is compiled into `folder` unless it is there. Empty if this
// system cannot preload, or has no compiler.
Environment preload(const std::string& file, const fs::path& folder);

// Name in preloaded/ -> source.
const std::map<std::string, std::string>& preloaded_files();

}  // namespace bisect
