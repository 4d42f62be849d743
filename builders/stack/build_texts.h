// What a project says about how it is built, for guessing what it takes from its dependencies.
#pragma once

#include "builders/common/options.h"

namespace bisect {

// The user's build command, the files that it names, and the bad end's build files and scripts.
Words build_texts(const BuilderContext& project);

// Whether the project would use an LLVM that is built for it, and does not compile the one that it pins
// itself. `is_named`: the user has given that as a --dependency.
bool takes_built_llvm(const BuilderContext& project, const PinPlace& pin, bool is_named);

}  // namespace bisect
