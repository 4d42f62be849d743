// What installed releases say about a range of commits.
//
// They are built differently, and from branches with backports, so their verdicts only say where to look
// first.
#pragma once

#include "src/driver/lab.h"

namespace bisect {

struct ReleaseHints {
  std::map<std::string, bool> should_be_good;  // by the commit at which a release left the line of an end
  std::optional<Revision> newest_good;         // of those that are older than the bad end
};

ReleaseHints consult_releases(Lab& lab, size_t recipe, const Revision& bad);

}  // namespace bisect
