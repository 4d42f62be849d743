// Builds with precompiled headers, and backs away from whatever part of that a revision cannot take.
// A revision is unbuildable only if it also fails without the part that failed.
#pragma once

#include "builders/cmake/cmake_tree.h"
#include "builders/cmake/tuned_manifest.h"

namespace bisect {

// A Release build, with the profile's optimisation.
Words profile_arguments(Profile profile);

bool can_precompile(const CMakeSettings& settings, Profile profile);

// Call before configuring.
void prepare_for_tuning(CMakeTree& tree);

struct TunedResult {
  ProcessResult result;
  Words shared_code;         // archives that whatever links the libraries must link too
  double seconds_saved = 0;  // as in the plan
};

// From now on, the folders that the plan covers go without.
void give_up_headers(const CMakeTree& tree);

// A new plan is checked by starting `program`, which is relative to the build folder. Without one, the
// targets are libraries for another project. With `for_now`, only those are made, as they would be for the
// targets.
TunedResult make_tuned(CMakeTree& tree, const Words& targets, const fs::path& program, const Tuning& tuning,
                       Log& log, const Words& for_now = {});

}  // namespace bisect
