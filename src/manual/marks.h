// `bisect mark`: verdicts by hand.
#pragma once

#include <functional>

#include "src/store/store.h"

namespace bisect {

// `words` are revisions and one verdict, first or last. `resolve` turns what was typed for the revisions into
// their ids. Throws UsageError before anything is stored.
void mark_revisions(Store& store, const RunRecord& run, Words words, bool measures_metric,
                    const std::function<Words(const Words&)>& resolve);

}  // namespace bisect
