#pragma once

struct git_repository;

namespace bisect {

// libgit2 1.5 knows nothing of shallow clones, and fails where a walk meets a parent that is not there. This
// makes the handle read the commits at the boundary as git does: without parents.
void end_history_at_shallow_boundary(git_repository* repo);

}  // namespace bisect
