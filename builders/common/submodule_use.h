// Which of the submodules that a checkout leaves out would have made a difference to some programs.
//
// A program that never looks into an empty folder does what it would do with the folder full. One that looks
// need not fail: CMake may turn an option off, and a test may take a missing file for a bug.
#pragma once

#include "bisect/base/read_trace.h"
#include "bisect/history/submodules.h"

namespace bisect {

// The trace's variables, with those that tell git's accesses from the rest. `git status` looks at every
// submodule, and needs none.
Environment variables_for_watching(const ReadTrace& trace);

// Nothing if the trace cannot tell, because it has not followed every program.
std::optional<std::vector<Submodule>> looked_into(const std::vector<Submodule>& left_out,
                                                  const ReadTrace& trace);

}  // namespace bisect
