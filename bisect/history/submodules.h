#pragma once

#include "bisect/history/repository.h"

namespace bisect {

// Brings each submodule under `source` to the commit that the tree records. Objects are borrowed from the
// user's copy of it, or else fetched into the workspace. Throws MachineError.
void check_out_submodules(const Repository& origin, git_repository* workspace, const std::string& tree,
                          const fs::path& source);

}  // namespace bisect
