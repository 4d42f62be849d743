// What a test has really read from the user's folder is kept with its run, so that the report can carry it
// and the run can be resumed without it.
#pragma once

#include "src/store/store.h"

namespace bisect {

// `known` are the names that this has been called with before.
void keep_files_opened(const Outcome& outcome, size_t recipe, std::int64_t run, Store& store,
                       std::set<std::string>& known);

}  // namespace bisect
