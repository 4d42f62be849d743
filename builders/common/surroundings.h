// What a build took from outside its workspace: the compiler, headers, libraries, and variables.
//
// A clean toolchain stands for its revision only while all of that is unchanged. Any variable may matter, so
// all count but those that differ from one terminal to the next.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "bisect/base/files.h"

namespace bisect {

// A hash of the variables.
std::string describe_variables();

// Those of a trace's paths that lead outside the `own` folders.
std::set<std::string> paths_outside(const std::set<std::string>& paths, std::vector<fs::path> own);

// Whether any of these was written after the file `stamp` was.
bool changed_since(const std::set<std::string>& paths, const fs::path& stamp);

// A record of the variables and of these paths as they are now, for `surroundings_hold`.
std::string describe_surroundings(const std::set<std::string>& paths);

// False for an empty record.
bool surroundings_hold(const std::string& record);

}  // namespace bisect
