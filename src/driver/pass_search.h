// The first pass invocation that brings the failure about, by -opt-bisect-limit.
#pragma once

#include "src/driver/specimen.h"
#include "src/store/records.h"

namespace bisect {

// Throws CannotExplain.
PassRecord find_pass(const Specimen& specimen, Log& log);

}  // namespace bisect
