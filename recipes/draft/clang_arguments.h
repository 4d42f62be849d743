// The `-cc1` line that Clang's driver makes has options that only its own release knows. The driver's own
// options last.
#pragma once

#include "bisect/base/text.h"

namespace bisect {

// A driver's command that does the same. `driver` is what the reporter gave to it, if that is known. A line
// that was typed by hand, or is one of several for an offloading compile, comes back as it is.
Words fit_for_any_release(const Words& cc1, const Words& driver);

}  // namespace bisect
