#pragma once

struct git_repository;

namespace bisect {

// libgit2 1.5 knows nothing of shallow clones or of `git replace`. This makes the handle read commits as git
// does: those at a shallow boundary without their parents, and replaced ones as their replacements.
void apply_grafts(git_repository* repo);

}  // namespace bisect
