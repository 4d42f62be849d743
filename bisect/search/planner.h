// Evidence in, next action out.
//
// The planner concludes from real verdicts alone: priors, costs and transplants decide only the order of the
// probes (next_action.h). A conclusion stands once repeated runs have made it nearly certain (noise.h).
#pragma once

#include "bisect/search/plan.h"

namespace bisect {

Plan plan_next(const Problem& problem, const Evidence& evidence);

}  // namespace bisect
