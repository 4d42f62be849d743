// Trees that no commit has: a revision with other commits' changes undone or applied.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "bisect/history/repository.h"

namespace bisect {

// Edits a tree in memory. New objects go to `repo`, which must be the workspace's, never the user's.
class TreeEditor {
 public:
  enum class Merge { clean, in_part, refused, no_effect };

  TreeEditor(git_repository* repo, std::string base_tree) : repo_(repo), base_tree_(std::move(base_tree)) {}

  // Makes the change that the file underwent from one tree to the other, less the hunks that conflict.
  // A file is never removed, because the build's configuration may still list it.
  Merge move(const std::string& path, const std::string& from_tree, const std::string& to_tree);

  // Takes back the hunks at these lines of the edited file. False if there are none.
  bool drop_hunks(const std::string& path, const std::set<size_t>& lines);

  // Without a text, the file or folder is removed. A submodule's text is its commit.
  void put(const std::string& path, std::optional<std::string> text) { edited_[path] = std::move(text); }

  void restore(const std::string& path) { edited_.erase(path); }

  [[nodiscard]] std::optional<std::string> text(const std::string& path) const;
  [[nodiscard]] std::optional<std::string> base_text(const std::string& path) const;
  [[nodiscard]] Words edited_paths() const;
  [[nodiscard]] std::string write_tree() const;

 private:
  git_repository* repo_;
  std::string base_tree_;
  std::map<std::string, std::optional<std::string>> edited_;
};

inline bool has_conflict(TreeEditor::Merge merge) {
  return merge == TreeEditor::Merge::in_part || merge == TreeEditor::Merge::refused;
}
inline bool has_effect(TreeEditor::Merge merge) {
  return merge == TreeEditor::Merge::clean || merge == TreeEditor::Merge::in_part;
}

// As `git revert` or `git cherry-pick` would do it: the new tree, or nothing if any file conflicts.
// Files that `matters` declines are checked for conflicts but left as they are.
std::optional<std::string> move_whole_change(git_repository* repo, const std::string& base_tree,
                                             const std::string& from_tree, const std::string& to_tree,
                                             const std::function<bool(const std::string&)>& matters);

}  // namespace bisect
