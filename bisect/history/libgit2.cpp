#include "bisect/history/libgit2.h"

#include <array>
#include <mutex>

#include "bisect/base/error.h"
#include "bisect/history/partial_clone.h"

namespace bisect::git {
namespace {

constexpr const char* lacking_mark = "\1the repository lacks the blob ";

}  // namespace

void start() {
  static std::once_flag once;
  std::call_once(once, [] {
    git_libgit2_init();
    // The defaults would map gigabytes of LLVM's packs.
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_SIZE, size_t{16} << 20);
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_MAPPED_LIMIT, size_t{128} << 20);
    git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, ssize_t{32} << 20);
    git_libgit2_opts(GIT_OPT_SET_CACHE_OBJECT_LIMIT, GIT_OBJECT_TREE, size_t{1} << 20);
    // A tree that is written may list files that the repository lacks.
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_OBJECT_CREATION, 0);
    // Hashing every object again on reading doubles the time of a walk; zlib's checksum still finds damage.
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
    // The check guards against running another user's hooks and filters, and we run none.
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    // None changes how objects and references are read, which is all that we do to a user's repository.
    std::array extensions{"worktreeconfig", "partialclone", "relativeworktrees", "preciousobjects"};
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions.data(), extensions.size());
  });
}

std::shared_ptr<git_repository> owning(git_repository* repo) {
  return {repo, [](git_repository* done) {
            PartialClone::forget(done);
            git_repository_free(done);
          }};
}

std::string last_error() {
  const git_error* error = git_error_last();
  return error == nullptr ? "unknown error" : error->message;
}

void check(int status, std::string_view action) {
  if (status < 0) throw MachineError("cannot {}: {}", action, last_error());
}

std::string setting_of(git_repository* repo, const std::string& name) {
  Config config;
  const char* value = nullptr;
  const bool is_set = git_repository_config_snapshot(config.out(), repo) == 0 &&
                      git_config_get_string(&value, config.get(), name.c_str()) == 0;
  return is_set ? value : "";
}

git_oid oid_of(const std::string& hex) {
  git_oid oid;
  check(git_oid_fromstr(&oid, hex.c_str()), "parse an object id");
  return oid;
}

std::string hex_of(const git_oid* oid) { return git_oid_tostr_s(oid); }

Commit find_commit(git_repository* repo, const git_oid& id) {
  Commit commit;
  check(git_commit_lookup(commit.out(), repo, &id), "read a commit");
  return commit;
}

Tree find_tree(git_repository* repo, const git_oid& id) {
  Tree tree;
  check(git_tree_lookup(tree.out(), repo, &id), "read a tree");
  return tree;
}

Entry find_entry(git_repository* repo, const std::string& tree, const std::string& path) {
  Entry entry;
  const int status = git_tree_entry_bypath(entry.out(), find_tree(repo, oid_of(tree)).get(), path.c_str());
  if (status != GIT_ENOTFOUND) check(status, "read a tree");
  return entry;
}

std::string id_at(git_repository* repo, const std::string& tree, const std::string& path) {
  const Entry entry = find_entry(repo, tree, path);
  return entry.get() == nullptr ? "" : hex_of(git_tree_entry_id(entry.get()));
}

std::optional<std::string> read_blob(git_repository* repo, const std::string& tree, const std::string& path) {
  const Entry entry = find_entry(repo, tree, path);
  if (entry.get() == nullptr || git_tree_entry_type(entry.get()) != GIT_OBJECT_BLOB) return std::nullopt;
  if (const PartialClone* clone = PartialClone::serving(repo)) {
    const Words paths{path};
    clone->fetch_files(repo, tree, &paths);
  }
  Blob blob;
  const int status = git_blob_lookup(blob.out(), repo, git_tree_entry_id(entry.get()));
  if (status == GIT_ENOTFOUND) return lacking_mark + hex_of(git_tree_entry_id(entry.get()));
  check(status, "read " + path);
  return std::string(static_cast<const char*>(git_blob_rawcontent(blob.get())), git_blob_rawsize(blob.get()));
}

git_oid write_blob(git_repository* repo, const std::string& content) {
  if (content.starts_with(lacking_mark)) return oid_of(content.substr(std::string_view(lacking_mark).size()));
  git_oid id;
  check(git_blob_create_from_buffer(&id, repo, content.data(), content.size()),
        "write a file to the workspace");
  return id;
}

}  // namespace bisect::git
