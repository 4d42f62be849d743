// The steps of the user's build that lead to the programs under test. Ninja's records may be old or partial
// there, so they are checked against the files. A step without a time has never run, or its output has gone.
#pragma once

#include "builders/ninja/ninja_steps.h"
#include "builders/users/users_folders.h"

namespace bisect {

class UsersSteps : public NinjaSteps {
 public:
  // Ninja's records are copied into `scratch` and read there, because reading may rewrite them. Throws
  // UnusableBuild.
  UsersSteps(const UsersFolders& folders, const NinjaManifest& manifest, const Words& targets,
             const fs::path& scratch);
};

}  // namespace bisect
