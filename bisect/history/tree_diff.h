// Which paths differ between two trees.
//
// libgit2's own diff visits every entry of both trees, 126,000 of them in LLVM. This one does not
// open a folder whose id is the same on both sides, so its cost follows the size of the change.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "bisect/base/text.h"

struct git_repository;

namespace bisect {

// Every repository has it.
inline constexpr const char* empty_tree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

// A folder that `enter` declines is listed as itself, with a trailing slash.
Words changed_paths(git_repository* repo, const std::string& old_tree, const std::string& new_tree,
                    const std::function<bool(const std::string& folder)>& enter = nullptr);

// Only the folders that hold one of the files are opened.
bool changes_any(git_repository* repo, const std::string& old_tree, const std::string& new_tree,
                 const std::set<std::string>& files);

}  // namespace bisect
