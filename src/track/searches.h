// Carries out the searches that a suite's state is owed, each as an ordinary run.
#pragma once

#include "src/track/tip_test.h"

namespace bisect {

// The state is saved after each, so a pass that is killed goes on with the rest. One that fails stays due
// and holds up no other; the first such error is returned.
std::string carry_out_searches(Tracking& tracking, const TipResults& tip);

Boundary boundary_of(const FindingRecord& record, std::int64_t run);

// Of the recipe's last finding of that kind, or why there is none.
Boundary boundary_of(const RecipeRecord& recipe, FindingKind kind, std::int64_t run);

}  // namespace bisect
