// LLVM, GCC and Halide releases that are installed on this machine.
#pragma once

#include <vector>

#include "bisect/model/recipe.h"
#include "builders/common/release.h"

namespace bisect {

// Oldest first. `prefixes` are the user's own and must hold a toolchain; throws UsageError.
std::vector<Release> find_releases(bool installed, const Words& prefixes, const Needs& needs,
                                   const fs::path& cache);

}  // namespace bisect
