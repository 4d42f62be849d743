#include "bisect/history/partial_clone.h"

#include <re2/re2.h>

#include <map>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/process.h"
#include "bisect/history/libgit2.h"

namespace bisect {
namespace {

std::function<fs::path()>& fetched_folder() {
  static std::function<fs::path()> folder = [] { return fs::temp_directory_path() / "bisect-objects"; };
  return folder;
}

std::map<git_repository*, const PartialClone*>& served_handles() {
  static std::map<git_repository*, const PartialClone*> handles;
  return handles;
}

// git_remote_list leaks in libgit2 1.5.
std::string promisor_of(git_repository* repo) {
  git::Config config;
  git::check(git_repository_config_snapshot(config.out(), repo), "read the configuration");
  std::string remote = git::setting_of(repo, "extensions.partialclone");
  const auto visit = [](const git_config_entry* entry, void* found) {
    static const RE2 key(R"(remote\.(.+)\.promisor)");
    if (entry->value != nullptr && std::string_view(entry->value) == "true")
      RE2::FullMatch(entry->name, key, static_cast<std::string*>(found));
    return 0;
  };
  git::check(git_config_foreach(config.get(), visit, &remote), "read the configuration");
  return remote;
}

}  // namespace

void keep_fetched_objects_in(std::function<fs::path()> folder) { fetched_folder() = std::move(folder); }

const PartialClone* PartialClone::attach(git_repository* users) {
  static std::map<fs::path, PartialClone> clones;
  const std::string remote = promisor_of(users);
  if (remote.empty()) return nullptr;
  const fs::path path = fs::canonical(git_repository_commondir(users));
  if (contains(git::setting_of(users, "remote." + remote + ".partialclonefilter"), "tree:")) {
    throw UsageError(
        "this clone lacks its folders' listings too. Run: git -C {0} config remote.{1}.partialclonefilter "
        "blob:none && "
        "git -C {0} fetch --refetch {1}",
        shell_quote(path.string()), remote);
  }
  PartialClone& clone = clones[path];
  clone.clone_ = path;
  clone.remote_ = git::setting_of(users, "remote." + remote + ".url");
  clone.folder_ = fetched_folder()() / Hasher().add(path.string()).hex().substr(0, 12);
  fs::create_directories(clone.objects() / "pack");
  clone.serve(users);
  return &clone;
}

void PartialClone::serve(git_repository* borrower) const {
  git::Handle<git_odb, git_odb_free> database;
  git::check(git_repository_odb(database.out(), borrower), "open the objects");
  git::check(git_odb_add_disk_alternate(database.get(), objects().c_str()), "open the fetched objects");
  served_handles()[borrower] = this;
}

const PartialClone* PartialClone::serving(git_repository* repo) {
  return served_handles().contains(repo) ? served_handles().at(repo) : nullptr;
}

void PartialClone::forget(git_repository* repo) { served_handles().erase(repo); }

void PartialClone::fetch_files(git_repository* repo, const std::string& tree, const Words* paths) const {
  git::Handle<git_odb, git_odb_free> database;
  git::check(git_repository_odb(database.out(), repo), "open the objects");
  git_odb_refresh(database.get());
  std::string wanted;
  std::function<void(const git_tree_entry*)> consider = [&](const git_tree_entry* entry) {
    if (entry != nullptr && git_tree_entry_type(entry) == GIT_OBJECT_BLOB &&
        git_odb_exists_ext(database.get(), git_tree_entry_id(entry), GIT_ODB_LOOKUP_NO_REFRESH) == 0)
      wanted += git::hex_of(git_tree_entry_id(entry)) + "\n";
  };
  const auto visit = [](const char* /*folder*/, const git_tree_entry* entry, void* action) {
    (*static_cast<decltype(consider)*>(action))(entry);
    return 0;
  };
  if (paths == nullptr)
    git::check(
        git_tree_walk(git::find_tree(repo, git::oid_of(tree)).get(), GIT_TREEWALK_PRE, visit, &consider),
        "read a tree");
  for (const auto& path : paths == nullptr ? Words{} : *paths)
    consider(git::find_entry(repo, tree, path).get());
  if (wanted.empty()) return;

  const FileLock lock = FileLock::wait_for(folder_ / "lock");
  write_file(folder_ / "wanted", wanted);
  fs::remove(folder_ / "config.lock");  // left by a run that was killed
  output_of({"git", "init", "-q", "--bare", folder_});
  const ProcessResult result =
      run_process({.argv = {"git", "--git-dir", folder_, "-c", "remote.source.url=" + remote_, "-c",
                            "remote.source.promisor=true", "-c", "fetch.negotiationAlgorithm=noop", "fetch",
                            "-q", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--filter=blob:none",
                            "--stdin", "source"},
                   .folder = clone_.parent_path(),
                   .environment = {{"GIT_TERMINAL_PROMPT", "0"}},
                   .input = folder_ / "wanted"});
  if (!result.ok())
    throw MachineError("cannot fetch the files that this blobless clone lacks: {}",
                       shorten(trim(result.errors), 500));
  git_odb_refresh(database.get());
}

}  // namespace bisect
