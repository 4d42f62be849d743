// The first pass invocation that brings the failure about, by -opt-bisect-limit.
#pragma once

#include "src/explain/failing_case.h"
#include "src/store/records.h"

namespace bisect {

// Throws CannotExplain.
PassRecord find_pass(const FailingCase& failing, Log& log);

}  // namespace bisect
