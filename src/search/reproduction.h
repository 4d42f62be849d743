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
bool shows_failure(const ProbeOrder& order, Prober& prober, RecipeRecord& record, RunRecorder& recorder);

// Where other failures are about, the one at `origin` may have been a stray, so it must be seen there twice.
void confirm_failure(Prober& prober, const Revision& origin, RunRecorder& recorder);

// Says in the progress that this is what is being built.
void show_good_end(const Revision& good, RunRecorder& recorder);

// One that is not good yet, and would be if the good end gave it.
std::optional<Failure> ordinary_error_in(const Observation& seen, const Criteria& criteria);

// For the user's good end. If it ends in an ordinary error, that becomes the good behaviour, and this returns
// true. Only after the bad end can that be the verifier's refusal of the input.
bool learn_good_behaviour(const Observation& seen, Prober& prober, RunRecorder& recorder,
                          bool is_after_bad_end = false);

// The same for a later revision than the bad end. That is not too old for the input either, but may have
// become stricter, so only a diagnostic counts, and only while no toolchain has accepted the input.
bool learn_from_later_revision(const Observation& seen, Prober& prober, RunRecorder& recorder);

// For the newest revision, or a later good end, where none is good. If --match names a diagnostic for input
// that no toolchain takes, the complaint is about its words, and this revision's become the good ones.
bool learn_other_diagnostic(const Observation& seen, Prober& prober, RunRecorder& recorder);

// Learns from the good end, which is tested as soon as any revision has given an ordinary error.
void ask_good_end(const Revision& good, Prober& prober, RunRecorder& recorder);

// Whether a front end turned the input down.
bool rejects_source(const Observation& seen);

// With only a good revision to go by: one that fails, from the newest and then outward in doubling strides.
std::optional<Revision> look_for_failure(const RevisionLine& line, const Revision& good, bool looks_later,
                                         Prober& prober, RecipeRecord& record, RunRecorder& recorder);

}  // namespace bisect
