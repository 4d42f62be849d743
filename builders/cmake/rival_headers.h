// Ninja and ccache remember which files a compile read, but not which it looked for in vain. So neither
// notices a new header that hides another of the same name, or one that `__has_include` asks for. Nor does
// ccache notice that a link leads elsewhere.
//
// Such headers are few and seldom change, so all compiles are made to depend on the list of them.
#pragma once

#include "builders/cmake/ninja_manifest.h"

namespace bisect {

// Each name that the project includes and that several files could answer to, with those files; and where
// links lead. It errs towards listing: all targets' include folders are taken together. It is the same in
// every workspace.
std::string rival_headers(const NinjaManifest& manifest, const fs::path& source,
                          const fs::path& build_folder);

}  // namespace bisect
