#include "builders/common/workspace.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/base/hash.h"

namespace bisect {
namespace {

constexpr size_t logs_kept = 100;

fs::path take_free_folder(const Repository& origin, const fs::path& parent, std::optional<FileLock>& lock) {
  const std::string name = Hasher().add(origin.common_folder().string()).hex().substr(0, 12);
  for (int slot = 0;; ++slot) {
    fs::path folder = parent / fmt::format("{}-{}", name, slot);
    lock = FileLock::try_take(folder / "lock");
    if (lock) return folder;
  }
}

}  // namespace

Workspace::Workspace(const Repository& origin, const fs::path& parent)
    : checkout_(origin, take_free_folder(origin, parent, lock_)) {
  builds_.drop_old();
  ScratchFolder::remove_abandoned(checkout_.folder());
}

// The lock file stays, so that two runs cannot come to hold different ones.
void Workspace::drop_idle(const fs::path& parent) {
  for (const auto& folder : list_folder(parent)) {
    // BISECT_HOME may be a folder in which the user has workspaces too.
    if (!RE2::FullMatch(folder.filename().string(), R"([0-9a-f]{12}-\d+)")) continue;
    ScratchFolder::remove_abandoned(folder);
    const auto idle = FileLock::try_take(folder / "lock");
    for (const char* part : {Checkout::stamp_name, "builds", "logs", "pairs", "source"}) {
      if (idle) remove_tree(folder / part);
    }
  }
}

fs::path Workspace::new_log(const std::string& name) const {
  const fs::path folder = checkout_.folder() / "logs";
  keep_newest(folder, logs_kept - 1);
  write_file(folder / (name + ".log"), "");
  return folder / (name + ".log");
}

void Workspace::check_out(const Revision& revision, bool afresh) {
  if (!checkout_.is_untouched()) make_writable(checkout_.source());
  if (afresh) checkout_.clear();
  if (clock_.misdates(checkout_.is_untouched() ? builds_.folder() : checkout_.folder())) {
    builds_.drop_all();
    remove_tree(pairs_folder());
    checkout_.clear();
  }
  if (checkout_.loses_untracked_files()) builds_.drop_tied();
  checkout_.move_to(revision, [&] { builds_.drop_all(); });
}

}  // namespace bisect
