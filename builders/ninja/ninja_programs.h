// The programs that a manifest can make, under each of their names.
#pragma once

#include "builders/ninja/ninja_manifest.h"

namespace bisect {

struct NinjaProgram {
  fs::path path;  // relative to the build folder, if it lies there
  Words targets;  // what Ninja builds to get it
};

// By file name. Ninja knows nothing of a second name that a command makes on the side, as POST_BUILD does for
// clang++ and glslangValidator. Those are read from the commands.
std::map<std::string, NinjaProgram> programs_of(const NinjaManifest& manifest);

}  // namespace bisect
