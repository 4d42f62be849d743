// The user's repository. It is only ever read.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bisect/base/files.h"
#include "bisect/base/text.h"
#include "bisect/model/revision.h"

struct git_repository;

namespace bisect {

class PartialClone;

// A git hook exports variables such as GIT_DIR. With them, any git that we or a user's script ran in a
// private checkout would act on the user's repository.
void forget_enclosing_repository();

class Repository {
 public:
  // Looks upward from `folder`. Throws UsageError.
  explicit Repository(const fs::path& folder);

  // The working tree, or the repository itself if it is bare.
  [[nodiscard]] fs::path root() const;

  // Where the objects are; the same for all linked worktrees.
  [[nodiscard]] fs::path common_folder() const;

  // For a repository that borrows them. A blobless clone has a second, with what has been fetched.
  [[nodiscard]] std::vector<fs::path> object_folders() const;

  [[nodiscard]] bool is_shallow() const { return is_file(common_folder() / "shallow"); }

  // For a remedy that can be pasted in any folder.
  [[nodiscard]] std::string git_command(const std::string& arguments) const {
    return "git -C " + shell_quote(root().string()) + " " + arguments;
  }

  // Where people read it, from its remote, without any credentials; "" if it has none.
  [[nodiscard]] std::string web_address() const;

  // Their addresses, as they are written.
  [[nodiscard]] Words remotes() const;

  // By git's own rules; `resolve_revision` also knows what people paste.
  [[nodiscard]] std::optional<std::string> rev_parse(const std::string& spec) const;

  [[nodiscard]] Revision commit(const std::string& id) const;

  // Full names, such as "refs/tags/v1".
  [[nodiscard]] Words references() const;

  // Full name -> the object that it names, unpeeled.
  [[nodiscard]] std::map<std::string, std::string> tags() const;

  [[nodiscard]] std::optional<std::string> merge_base(const std::string& a, const std::string& b) const;

  // A commit is its own.
  [[nodiscard]] bool is_ancestor(const std::string& ancestor, const std::string& descendant) const {
    return merge_base(ancestor, descendant) == ancestor;
  }

  // From an ancestor to its descendant, both included, along first parents wherever they lead there.
  [[nodiscard]] std::vector<Revision> line_between(const std::string& ancestor,
                                                   const std::string& descendant) const;

  // The first-parent ancestors of a commit, nearest first.
  [[nodiscard]] std::vector<Revision> ancestors(const std::string& id, size_t count) const;

  [[nodiscard]] bool has_path(const std::string& tree, const std::string& path) const;
  [[nodiscard]] std::optional<std::string> read(const std::string& tree, const std::string& path) const;

  // The names in a folder of a tree.
  [[nodiscard]] Words list(const std::string& tree, const std::string& folder) const;

  // Null unless it is a blobless clone, where reading a file may take a request to its remote.
  [[nodiscard]] const PartialClone* partial() const { return partial_; }

  [[nodiscard]] git_repository* handle() const { return repo_.get(); }

 private:
  std::shared_ptr<git_repository> repo_;
  const PartialClone* partial_ = nullptr;
};

// What git would call a file with this content. Unlike a Hasher's key, it cannot be worked back from.
std::string blob_id_of(std::string_view content);

}  // namespace bisect
