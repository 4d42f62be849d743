// The commands and the option that look below the commit.
#pragma once

#include "src/run/run_context.h"

namespace bisect {

// `bisect pass` and `bisect reduce`, at the bad end. Throws UsageError for a recipe that they cannot work on.
void explain_bad_end(RunContext& run, size_t recipe);

// `--explain`, across each finding; what cannot be done becomes a note. Without that option, only whether a
// crash was caused or exposed.
void explain_findings(RunContext& run, size_t recipe);

}  // namespace bisect
