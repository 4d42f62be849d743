// The files that a test's programs have needed, kept from one revision and one invocation to the next.
#pragma once

#include "builders/partial/partial_manifest.h"

namespace bisect {

// Links them into the programs. A file that has moved is known by its name. One that has a new name is left
// to be found again when it is reached.
void recall_files(const fs::path& note, PartialManifest& parts);

void remember_files(const fs::path& note, const PartialManifest& parts);

}  // namespace bisect
