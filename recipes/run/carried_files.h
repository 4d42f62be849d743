// Which of the files that a run opened belong in a report. Programs such as tar, git and find open everything
// that they come across, so being opened is not enough.
#pragma once

#include "recipes/spec.h"

namespace bisect {

// Takes and returns names in the recipe's folder. Those that the toolchain read are needed. Of the others, a
// build file is, and so is one that the steps or such a needed file mention, unless it is hidden.
std::set<std::string> files_to_carry(const RecipeSpec& spec, const std::set<std::string>& read_by_toolchain,
                                     std::set<std::string> read_by_others);

}  // namespace bisect
