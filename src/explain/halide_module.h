// A crash in the LLVM that a Halide generator links, as a crash of `opt` or `llc`.
#pragma once

#include "src/explain/failing_case.h"

namespace bisect {

// Halide prints its module before LLVM's passes get it. This is the case of that module, with the toolchain's
// own `opt` and `llc` or else an installed release's. Throws CannotExplain unless one of them fails on it in
// the same way.
FailingCase case_of_halide_module(const FailingCase& failing);

}  // namespace bisect
