// What the commits round a revision say of whether it builds.
#pragma once

#include "bisect/history/revision_line.h"

namespace bisect {

// The positions from each commit that seems to have broken the build up to the one that says it has mended
// it.
std::set<size_t> likely_broken(const Route& route);

// The sources and headers that the revision and its nearest neighbours edit.
Words paths_edited_near(const Revision& revision, const RevisionLine& line);

}  // namespace bisect
