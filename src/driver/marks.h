// `bisect mark`: verdicts by hand.
#pragma once

#include "src/driver/request.h"
#include "src/store/store.h"

namespace bisect {

// `words` are revisions and one verdict, first or last. Throws UsageError before anything is stored.
void mark_revisions(Store& store, const RunRecord& run, const Request& request, Words words);

}  // namespace bisect
