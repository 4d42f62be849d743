// Seeing the failure, which then defines "bad".
#pragma once

#include "src/driver/lab.h"

namespace bisect {

// Makes the failure at this revision, if it has one, the failure that is sought.
bool take_reference(Lab& lab, size_t recipe, const Revision& revision);

// The bad end, once it has been seen to fail; with --good alone, a failing revision that was looked for.
// Otherwise the recipe's record says why not.
std::optional<Revision> reproduce(Lab& lab, size_t recipe, Find find);

}  // namespace bisect
