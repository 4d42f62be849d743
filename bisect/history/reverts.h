// Commits that say they undo or redo another.
#pragma once

#include <optional>

#include "bisect/model/revision.h"

namespace bisect {

// Whether either commit's message says that it reverts or relands the other.
bool reverts_or_relands(const Revision& a, const Revision& b);

// Places among a line of commits.
struct Revert {
  size_t of = 0;
  size_t by = 0;
  std::optional<size_t> relanded_by;
};

// The commits come oldest first. A revert names its commit by hash, by Subversion's number or by its subject.
std::vector<Revert> reverts_among(const std::vector<const Revision*>& commits);

}  // namespace bisect
