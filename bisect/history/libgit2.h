// Owning handles for libgit2. Private to this folder.
#pragma once

#include <git2.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace bisect::git {

template <typename T, void (*Free)(T*)>
class Handle {
 public:
  Handle() = default;
  Handle(Handle&& other) noexcept : pointer_(std::exchange(other.pointer_, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(pointer_, other.pointer_);
    return *this;
  }
  ~Handle() {
    if (pointer_ != nullptr) Free(pointer_);
  }

  // For libgit2 to fill in.
  T** out() { return &pointer_; }
  [[nodiscard]] T* get() const { return pointer_; }

 private:
  T* pointer_ = nullptr;
};

using Blob = Handle<git_blob, git_blob_free>;
using Commit = Handle<git_commit, git_commit_free>;
using Config = Handle<git_config, git_config_free>;
using Entry = Handle<git_tree_entry, git_tree_entry_free>;
using Object = Handle<git_object, git_object_free>;
using Repo = Handle<git_repository, git_repository_free>;
using Tree = Handle<git_tree, git_tree_free>;
using Walk = Handle<git_revwalk, git_revwalk_free>;

// Call before anything else; later calls do nothing.
void start();

std::shared_ptr<git_repository> owning(git_repository* repo);

std::string last_error();

// Throws MachineError for a negative status: "cannot <action>: <libgit2's reason>".
void check(int status, std::string_view action);

// "" if it is not set.
std::string setting_of(git_repository* repo, const std::string& name);

git_oid oid_of(const std::string& hex);
std::string hex_of(const git_oid* oid);

Commit find_commit(git_repository* repo, const git_oid& id);
Tree find_tree(git_repository* repo, const git_oid& id);

// Empty if the tree has no such path.
Entry find_entry(git_repository* repo, const std::string& tree, const std::string& path);

// "" if the tree has no such path.
std::string id_at(git_repository* repo, const std::string& tree, const std::string& path);

// Nothing if the tree has no such file. For one that the repository lacks, it gives a line that names the
// blob, and that `write_blob` turns back into it. Such a file can thus be compared and moved, and still lacks
// afterwards.
std::optional<std::string> read_blob(git_repository* repo, const std::string& tree, const std::string& path);

git_oid write_blob(git_repository* repo, const std::string& content);

}  // namespace bisect::git
