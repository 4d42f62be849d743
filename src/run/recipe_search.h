// One recipe's search, from seeing its failure to its findings.
#pragma once

#include "src/run/run_context.h"

namespace bisect {

// With --good alone, a failing revision is looked for. Nothing if no failure was seen; the record then says
// why.
std::optional<Revision> reproduce(RunContext& run, size_t recipe);

// On a fleet it may end by handing out the probes that it is waiting for, and the record is then not
// finished.
void search_recipe(RunContext& run, size_t recipe);

// The part of that which keeps to the context's present builder, but for its profile.
void search_with_this_builder(RunContext& run, size_t recipe);

// For --dry-run.
void preview_recipe(RunContext& run, size_t recipe);

}  // namespace bisect
