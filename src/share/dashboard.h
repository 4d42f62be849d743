// A suite as static pages. The first page stays small however long the history is.
#pragma once

#include "src/report/masking.h"
#include "src/store/home.h"
#include "src/store/tracking.h"

namespace bisect {

// Returns the first page. Its own old pages are replaced or removed. Throws UsageError if another file has
// the name of one of its pages.
fs::path write_dashboard(const Home& home, const SuiteState& state, const fs::path& folder,
                         BuildCommand build_command);

}  // namespace bisect
