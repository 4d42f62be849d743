// Homebrew keeps each formula in Cellar/NAME/VERSION, and links to that from opt/NAME.
#pragma once

#include <optional>

#include "bisect/base/files.h"

namespace bisect {

// The prefix of a part of LLVM that is a formula of its own, such as "lld", in the version of the LLVM at
// this prefix. Nothing if that is not installed, or not Homebrew's.
std::optional<fs::path> formula_beside(const fs::path& llvm_prefix, const std::string& part);

}  // namespace bisect
