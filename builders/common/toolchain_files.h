// Which files make up a toolchain, and whether they still work when copied elsewhere.
#pragma once

#include <functional>

#include "bisect/model/builder.h"

namespace bisect {

// The files and links under `root / folder`, relative to `root`. `wanted` sees folders too.
std::vector<fs::path> files_under(const fs::path& root, const fs::path& folder,
                                  const std::function<bool(const fs::path&)>& wanted = nullptr);

// Everything under an installation prefix; its tools are the programs in `bin`.
Built prefix_as_toolchain(const fs::path& prefix);

// A file that holds the workspace's path may read the checkout or the build tree when it runs. A stored
// copy would then see some other revision's files.
bool mentions_path(const Built& built, const fs::path& path);

}  // namespace bisect
