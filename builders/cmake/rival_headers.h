// Ninja and ccache remember which files a compile read, but not which it looked for in vain. So neither
// notices a new header that hides another of the same name, or one that `__has_include` asks for. Nor does
// ccache notice that a link leads elsewhere.
//
// Such headers are few and seldom change, so all compiles are made to depend on the list of them.
#pragma once

#include "builders/cmake/ninja_manifest.h"

namespace bisect {

// Each included name that several files on a compile's search path answer to, with those files; and where
// included links lead. It is the same in every workspace.
std::string rival_headers(const NinjaManifest& manifest, const fs::path& source,
                          const fs::path& build_folder);

}  // namespace bisect
