// `bisect check`: one verdict for each toolchain, without a search.
#pragma once

#include "src/driver/lab.h"

namespace bisect {

// Without --bad, the failure of the newest toolchain that has one defines "bad".
void check_toolchains(Lab& lab, size_t recipe);

}  // namespace bisect
