#include "bisect/history/tree_diff.h"

#include "bisect/history/libgit2.h"

namespace bisect {
namespace {

class TreeDiff {
 public:
  TreeDiff(git_repository* repo, const std::function<bool(const std::string&)>& enter)
      : repo_(repo), enter_(enter) {}

  // Either id may be null, for a folder that only one side has.
  void compare(const git_oid* old_id, const git_oid* new_id, const std::string& prefix) {
    const git::Tree old_tree = old_id == nullptr ? git::Tree() : git::find_tree(repo_, *old_id);
    const git::Tree new_tree = new_id == nullptr ? git::Tree() : git::find_tree(repo_, *new_id);
    const auto entry_at = [](const git::Tree& tree, size_t index) {
      return tree.get() == nullptr ? nullptr : git_tree_entry_byindex(tree.get(), index);
    };
    for (size_t i = 0, j = 0;;) {
      const git_tree_entry* before = entry_at(old_tree, i);
      const git_tree_entry* after = entry_at(new_tree, j);
      if (before == nullptr && after == nullptr) break;
      int order = before == nullptr ? 1 : -1;
      if (before != nullptr && after != nullptr) order = git_tree_entry_cmp(before, after);
      if (order <= 0) ++i;
      if (order >= 0) ++j;
      visit(order <= 0 ? before : nullptr, order >= 0 ? after : nullptr, prefix);
    }
  }

  Words take() { return std::move(paths_); }

 private:
  void visit(const git_tree_entry* before, const git_tree_entry* after, const std::string& prefix) {
    const git_oid* old_id = before == nullptr ? nullptr : git_tree_entry_id(before);
    const git_oid* new_id = after == nullptr ? nullptr : git_tree_entry_id(after);
    if (old_id != nullptr && new_id != nullptr && git_oid_equal(old_id, new_id) != 0 &&
        git_tree_entry_filemode(before) == git_tree_entry_filemode(after)) {
      return;
    }
    const git_tree_entry* entry = after == nullptr ? before : after;
    const std::string path = prefix + git_tree_entry_name(entry);
    if (git_tree_entry_type(entry) != GIT_OBJECT_TREE) {
      paths_.push_back(path);
    } else if (enter_ && !enter_(path)) {
      paths_.push_back(path + "/");
    } else {
      compare(old_id, new_id, path + "/");
    }
  }

  git_repository* repo_;
  const std::function<bool(const std::string&)>& enter_;
  Words paths_;
};

}  // namespace

Words changed_paths(git_repository* repo, const std::string& old_tree, const std::string& new_tree,
                    const std::function<bool(const std::string& folder)>& enter) {
  const git_oid old_id = git::oid_of(old_tree);
  const git_oid new_id = git::oid_of(new_tree);
  TreeDiff diff(repo, enter);
  diff.compare(&old_id, &new_id, "");
  return diff.take();
}

bool changes_any(git_repository* repo, const std::string& old_tree, const std::string& new_tree,
                 const std::set<std::string>& files) {
  const auto holds_one = [&](const std::string& folder) {
    const auto next = files.lower_bound(folder + "/");
    return next != files.end() && next->starts_with(folder + "/");
  };
  const Words changed = changed_paths(repo, old_tree, new_tree, holds_one);
  return std::any_of(changed.begin(), changed.end(), [&](auto& path) { return files.contains(path); });
}

}  // namespace bisect
