// Which commits and releases hold a commit.
#pragma once

#include "bisect/history/repository.h"

namespace bisect {

// The release tags that descend from the commit or from a `cherry-pick -x` of it, lowest version first.
// Those in which it is reverted, and not landed again, are left out.
Words releases_containing(const Repository& repository, const Revision& commit);

// What `git rev-list --reverse --topo-order TIP --not HIDDEN...` gives.
Words commits_only_in(const Repository& repository, const std::string& tip, const Words& hidden);

}  // namespace bisect
