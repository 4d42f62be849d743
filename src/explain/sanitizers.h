// Whether the user's program has undefined behaviour of its own, for which no compiler is to blame.
#pragma once

#include "src/explain/failing_case.h"

namespace bisect {

// Builds and runs the program with the sanitizers. A report about one of `files` goes before any other.
// Throws CannotExplain.
UndefinedBehaviour look_for_undefined_behaviour(const FailingCase& failing, const Words& files, Log& log);

}  // namespace bisect
