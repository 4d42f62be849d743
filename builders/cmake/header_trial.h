// Whether precompiled headers pay for a project that is not known: one file of each group is timed both ways.
#pragma once

#include "builders/cmake/cmake_tree.h"
#include "builders/cmake/tuned_manifest.h"

namespace bisect {

// Empties those groups, from `first` on, that do not pay, and notes in the plan what the others save.
void keep_headers_that_pay(CMakeTree& tree, TunedManifest& tuned, HeaderPlan& plan, size_t first);

}  // namespace bisect
