// Files that git keeps in another form than it checks out, such as those of Git LFS. libgit2 runs no filter.
#pragma once

#include "bisect/history/repository.h"

namespace bisect {

// Has git write again those of the checkout's `paths` that have a filter in the user's repository. What a
// filter downloads is kept in `storage`. Throws a MachineError that names the file if one fails.
void run_filters(const Repository& origin, const fs::path& checkout, const Words& paths,
                 const fs::path& storage);

}  // namespace bisect
