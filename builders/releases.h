// LLVM and Halide releases that are installed on this machine.
#pragma once

#include <vector>

#include "bisect/model/recipe.h"

namespace bisect {

struct Release {
  std::vector<int> version;
  Toolchain toolchain;  // its revision is the version, such as "16.0.6"
  fs::path prefix;
};

// Oldest first. `prefixes` are the user's own and must hold a toolchain; throws UsageError.
std::vector<Release> find_releases(bool installed, const Words& prefixes, const Needs& needs,
                                   const fs::path& cache);

// Oldest first; looked for once.
const std::vector<Release>& installed_llvm_releases();

// The release that the user means by "15", "15.0.6" or a prefix. Throws UsageError.
size_t pick_release(const std::vector<Release>& releases, const std::string& typed);

}  // namespace bisect
