// What a checkout of only the changed files would leave different from a fresh clone.
#pragma once

#include "bisect/history/repository.h"

namespace bisect {

// The .gitattributes files among the paths.
Words attribute_files(const Words& paths);

// Writes again each file under these .gitattributes that would now get other line ends or keywords.
void follow_attributes(git_repository* repo, const std::string& tree, const Words& attributes);

// Build tools look through a link at its target's time, so a link that now leads to an old file would rebuild
// nothing. This makes such targets new. False if one lies outside the checkout, where that cannot be done.
bool freshen_link_targets(const fs::path& checkout, const Words& changed);

// Removes the files of submodules that the old tree had among the paths, and the new one has not.
void remove_former_submodules(git_repository* repo, const std::string& old_tree, const std::string& new_tree,
                              const Words& changed);

}  // namespace bisect
