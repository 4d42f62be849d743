// Below the commit: the pass, a reduced input, and how the output differs.
#pragma once

#include "src/driver/lab.h"

namespace bisect {

// `bisect pass` and `bisect reduce`, at the bad end. Throws UsageError for a recipe that they cannot work on.
void explain_bad_end(Lab& lab, size_t recipe, Task task);

// `--explain`, across each finding. What cannot be done becomes a note.
void explain_findings(Lab& lab, size_t recipe);

}  // namespace bisect
