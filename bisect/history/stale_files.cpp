#include "bisect/history/stale_files.h"

#include <set>

#include "bisect/base/interrupt.h"
#include "bisect/history/libgit2.h"
#include "bisect/history/tree_diff.h"

namespace bisect {
namespace {

std::string as_checked_out(git_repository* repo, const git_oid* id, const std::string& path) {
  git::Blob blob;
  git::check(git_blob_lookup(blob.out(), repo, id), "read " + path);
  git_buf buffer{};
  const std::unique_ptr<git_buf, void (*)(git_buf*)> owner(&buffer, git_buf_dispose);
  git_blob_filter_options options{.version = GIT_BLOB_FILTER_OPTIONS_VERSION};
  git::check(git_blob_filter(&buffer, blob.get(), path.c_str(), &options), "filter " + path);
  return {buffer.ptr, buffer.size};
}

bool freshen(const fs::path& checkout, const fs::path& path, std::set<fs::path>& done) {
  std::error_code dangling;
  const fs::path target = fs::canonical(path, dangling);
  if (dangling || target.filename() == ".git" || !done.insert(target).second) return true;
  if (!is_folder(target) && !is_file(target)) return true;
  if (!is_within(target, checkout)) return false;
  fs::last_write_time(target, fs::file_time_type::clock::now());
  const auto entries = list_folder(target);
  return std::all_of(entries.begin(), entries.end(),
                     [&](auto& entry) { return freshen(checkout, entry, done); });
}

bool is_submodule(git_repository* repo, const std::string& tree, const std::string& path) {
  const git::Entry entry = git::find_entry(repo, tree, path);
  return entry.get() != nullptr && git_tree_entry_type(entry.get()) == GIT_OBJECT_COMMIT;
}

}  // namespace

Words attribute_files(const Words& paths) {
  Words found;
  std::copy_if(paths.begin(), paths.end(), std::back_inserter(found),
               [](const std::string& path) { return ("/" + path).ends_with("/.gitattributes"); });
  return found;
}

void follow_attributes(git_repository* repo, const std::string& tree, const Words& attributes) {
  if (attributes.empty()) return;
  git::check(git_attr_cache_flush(repo), "read the attributes");
  const fs::path checkout = git_repository_workdir(repo);
  for (const auto& path : changed_paths(repo, empty_tree, tree)) {
    throw_if_interrupted();
    const auto governs = [&](const std::string& file) {
      return path.starts_with(file.substr(0, file.rfind('/') + 1));
    };
    if (std::none_of(attributes.begin(), attributes.end(), governs) ||
        !fs::is_regular_file(fs::symlink_status(checkout / path)))
      continue;
    const git::Entry entry = git::find_entry(repo, tree, path);
    const fs::perms permissions = fs::status(checkout / path).permissions();
    write_if_changed(checkout / path, as_checked_out(repo, git_tree_entry_id(entry.get()), path));
    fs::permissions(checkout / path, permissions);
  }
}

bool freshen_link_targets(const fs::path& checkout, const Words& changed) {
  std::set<fs::path> done;
  return std::all_of(changed.begin(), changed.end(), [&](const std::string& path) {
    std::error_code gone;
    return !fs::is_symlink(checkout / path, gone) || freshen(fs::canonical(checkout), checkout / path, done);
  });
}

void remove_former_submodules(git_repository* repo, const std::string& old_tree, const std::string& new_tree,
                              const Words& changed) {
  if (git::find_entry(repo, old_tree, ".gitmodules").get() == nullptr) return;
  for (const auto& path : changed) {
    if (is_submodule(repo, old_tree, path) && !is_submodule(repo, new_tree, path))
      remove_tree(git_repository_workdir(repo) + path);
  }
}

}  // namespace bisect
