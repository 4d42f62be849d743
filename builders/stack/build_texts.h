// What a project says about how it is built, for guessing what it takes from its dependencies.
#pragma once

#include "builders/common/options.h"

namespace bisect {

// The user's build command, the files that it names, and the bad end's build files and scripts.
Words build_texts(const BuilderContext& project);

}  // namespace bisect
