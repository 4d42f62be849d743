// What to tell the user about a revision that does not build.
#pragma once

#include "bisect/history/revision_line.h"
#include "src/altered/transplanter.h"

namespace bisect {

// A sentence that names a later commit with which it has just been built; "" if none is found. The commits up
// to `later` are tried first.
std::string carry_advice(const Observation& broken, const std::optional<Revision>& later,
                         const RevisionLine& line, Transplanter transplanter, RunRecorder& recorder);

// `end` is "good" or "bad".
std::string advice_on_broken_end(std::string_view end, const Observation& broken,
                                 const std::optional<Revision>& other_end, const RevisionLine& line,
                                 Transplanter transplanter, RunRecorder& recorder);

}  // namespace bisect
