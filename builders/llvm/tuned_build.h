// Builds with precompiled headers, and backs away from whatever part of that a revision cannot take.
// A revision is unbuildable only if it also fails without the part that failed.
#pragma once

#include "builders/cmake/cmake_tree.h"
#include "builders/llvm/tuned_manifest.h"

namespace bisect {

// `program` is one of the tools, relative to the build folder; a new plan is checked by starting it.
ProcessResult make_tuned(CMakeTree& tree, const Words& targets, const fs::path& program, const Tuning& tuning,
                         Log& log);

}  // namespace bisect
