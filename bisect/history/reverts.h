// Commits that say they undo or redo another.
#pragma once

#include "bisect/model/revision.h"

namespace bisect {

// The hash after "This reverts commit", perhaps abbreviated; or "".
std::string reverted_by(const Revision& commit);

// Whether either commit's message says that it reverts or relands the other.
bool reverts_or_relands(const Revision& a, const Revision& b);

}  // namespace bisect
