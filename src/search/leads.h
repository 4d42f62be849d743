// What a search says before it has an answer, and when it stops believing the build that this came from.
#pragma once

#include "bisect/history/route.h"
#include "bisect/search/lead.h"
#include "src/probe/prober.h"

namespace bisect {

// Puts the lead into the record, or takes the old one out. A new one is told at once.
void publish_lead(const std::optional<Lead>& lead, const Route& route, RecipeRecord& record,
                  RunRecorder& recorder);

// The user's build has other settings than ours, and the failure may need them. All our builds would then
// pass, and lead the search to the bad end. So it starts again if they have had their chance to fail, and
// have not.
void doubt_users_build(Prober& prober, const Route& route, bool is_concluding);

}  // namespace bisect
