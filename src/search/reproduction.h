// Seeing the failure, which then defines "bad".
#pragma once

#include "bisect/history/revision_line.h"
#include "src/probe/prober.h"

namespace bisect {

// Makes this the failure that is sought.
void seek(Reference failure, Prober& prober, RecipeRecord& record);

// Seeks the failure that the revision has shown so far. False if it has shown none.
bool take_failure_at(const Revision& revision, Prober& prober, RecipeRecord& record, RunRecorder& recorder);

// Runs the revision, and again if it passes, because a flaky failure may not show at once.
Awaited<bool> shows_failure(const ProbeOrder& order, Prober& prober, RecipeRecord& record,
                            RunRecorder& recorder);

// Where other failures are about, the one at `origin` may have been a stray, so it must be seen there twice.
[[nodiscard]] Halt confirm_failure(Prober& prober, const Revision& origin, RunRecorder& recorder);

// With only a good revision to go by: one that fails, from the newest and then outward in doubling strides.
Awaited<std::optional<Revision>> look_for_failure(const RevisionLine& line, const Revision& good,
                                                  bool looks_later, Prober& prober, RecipeRecord& record,
                                                  RunRecorder& recorder);

}  // namespace bisect
