#include "bisect/history/lacking_files.h"

#include "bisect/base/error.h"
#include "bisect/history/libgit2.h"
#include "bisect/history/transplant.h"
#include "bisect/model/file_kinds.h"

namespace bisect {

LackingFiles::LackingFiles(git_repository* repo, const Revision& revision, const Words& suspects)
    : revision_(revision.id), tree_(revision.tree) {
  git::Handle<git_odb, git_odb_free> objects;
  git::check(git_repository_odb(objects.out(), repo), "open the objects");
  TreeEditor editor(repo, tree_);
  for (const auto& path : suspects) {
    const git::Entry entry = git::find_entry(repo, tree_, path);
    if (entry.get() != nullptr && git_tree_entry_type(entry.get()) == GIT_OBJECT_BLOB &&
        git_odb_exists(objects.get(), git_tree_entry_id(entry.get())) == 0)
      editor.put(path, std::nullopt);
  }
  paths_ = editor.edited_paths();
  // These decide how other files are checked out.
  for (const auto& path : paths_) {
    if (has(Words{".gitattributes", ".gitmodules"}, fs::path(path).filename().string())) refuse(path);
  }
  tree_ = editor.write_tree();
}

void LackingFiles::refuse(const std::string& path) const {
  throw MachineError(
      "the repository lacks the contents of {} at {}, and that file is needed. Use a complete clone.", path,
      short_id(revision_));
}

void LackingFiles::check_log(const std::string& log) const {
  for (const auto& path : paths_) {
    if (contains(log, fs::path(path).filename().string())) refuse(path);
  }
}

void LackingFiles::check_reads(const std::optional<std::set<std::string>>& reads, const fs::path& checkout,
                               Reader reader) const {
  std::set<fs::path> looked_at;
  for (const auto& read : empty() ? std::set<std::string>{} : reads.value_or(std::set<std::string>{})) {
    // A trailing slash marks a listing, and normalising would give one to a mere look at ".".
    const fs::path normal = fs::path(read).lexically_normal();
    looked_at.insert(normal.has_filename() || read.ends_with('/') ? normal : normal.parent_path());
  }
  for (const auto& path : paths_) {
    const fs::path file = checkout / path;
    const bool may_be_globbed = reader == Reader::test || is_source_file(path);
    if (looked_at.contains(file) || (may_be_globbed && !reads)) refuse(path);
    // A folder that held nothing else is gone too, and so is missing from the one above it.
    for (fs::path gone = file; may_be_globbed && !fs::exists(gone); gone = gone.parent_path()) {
      if (looked_at.contains(gone) || looked_at.contains(gone / "") ||
          looked_at.contains(gone.parent_path() / ""))
        refuse(path);
    }
  }
}

}  // namespace bisect
