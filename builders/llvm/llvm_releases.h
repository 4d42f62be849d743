// The releases of LLVM that are installed on this machine.
#pragma once

#include "bisect/model/recipe.h"
#include "builders/common/release.h"

namespace bisect {

Release llvm_release_at(const fs::path& prefix, const Needs& needs);

// Oldest first, each with a note of the recipe's tools that it lacks.
std::vector<Release> llvm_releases_for(const Needs& needs);

// Oldest first. They are looked for only once.
const std::vector<Release>& installed_llvm_releases();

}  // namespace bisect
