#include "builders/common/workspace.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <stdexcept>

#include "bisect/base/hash.h"

namespace bisect {
namespace {

constexpr size_t logs_kept = 100;

// The quick folders lie in the first of these while they are being moved, and in the second while a side may
// be in place. One rename leads from either to the other, so a run that was killed leaves no doubt.
fs::path half_aside(const fs::path& folder) { return folder / Checkout::shared_name / "half-aside"; }
fs::path all_aside(const fs::path& folder) { return folder / Checkout::shared_name / "aside"; }

// All that belongs to the quick build or to a side, with whatever a script has left beside the checkout.
std::vector<fs::path> entries_in_place(const fs::path& folder) {
  static const Words staying{"lock", "logs", "pairs", Checkout::shared_name};
  std::vector<fs::path> entries = list_folder(folder);
  std::erase_if(entries, [](const fs::path& path) { return has(staying, path.filename().string()); });
  return entries;
}

void move_entries(const std::vector<fs::path>& entries, const fs::path& target) {
  for (const auto& path : entries) {
    // A script may have made a folder read-only, and then it could not be moved.
    if (fs::is_directory(fs::symlink_status(path)))
      fs::permissions(path, fs::perms::owner_write, fs::perm_options::add);
    fs::rename(path, target / path.filename());
  }
}

void set_quick_folders_aside(const fs::path& folder) {
  fs::create_directories(half_aside(folder));
  move_entries(entries_in_place(folder), half_aside(folder));
  fs::rename(half_aside(folder), all_aside(folder));
}

// What is left of a side in their place is removed.
void bring_quick_folders_back(const fs::path& folder) {
  if (is_folder(all_aside(folder))) {
    for (const auto& path : entries_in_place(folder)) remove_tree(path);
    fs::rename(all_aside(folder), half_aside(folder));
  }
  move_entries(list_folder(half_aside(folder)), folder);
}

fs::path take_free_folder(const Repository& origin, const fs::path& parent, std::optional<FileLock>& lock) {
  const std::string name = Hasher().add(origin.common_folder().string()).hex().substr(0, 12);
  for (int slot = 0;; ++slot) {
    fs::path folder = parent / fmt::format("{}-{}", name, slot);
    lock = FileLock::try_take(folder / "lock");
    if (!lock) continue;
    bring_quick_folders_back(folder);
    return folder;
  }
}

}  // namespace

Workspace::Workspace(const Repository& origin, const fs::path& parent, std::vector<fs::path> lenders)
    : origin_(origin),
      lenders_(std::move(lenders)),
      folder_(take_free_folder(origin, parent, lock_)),
      checkout_(origin, folder_, lenders_) {
  builds_.drop_old();
  ScratchFolder::remove_abandoned(checkout_.scratch());
}

// The lock file stays, so that two runs cannot come to hold different ones.
void Workspace::drop_idle(const fs::path& parent) {
  for (const auto& folder : list_folder(parent)) {
    // BISECT_HOME may be a folder in which the user has workspaces too.
    if (!RE2::FullMatch(folder.filename().string(), R"([0-9a-f]{12}-\d+)")) continue;
    const auto idle = FileLock::try_take(folder / "lock");
    if (!idle) continue;
    // Without its stamp, a checkout that is only half removed is not taken for a whole one.
    bring_quick_folders_back(folder);
    fs::remove(folder / Checkout::stamp_name);
    for (const auto& path : list_folder(folder)) {
      if (path.filename() != "lock") remove_tree(path);
    }
  }
}

fs::path Workspace::new_log(const std::string& name) const {
  const fs::path folder = folder_ / "logs";
  keep_newest(folder, logs_kept - 1);
  write_file(folder / (name + ".log"), "");
  return folder / (name + ".log");
}

void Workspace::with_side(Side& side, const std::function<void()>& work) {
  if (side_ == &side) {
    work();
    return;
  }
  if (side_ != nullptr) throw std::logic_error("another fresh build is in place");
  const auto put_back = [&] {
    side_ = nullptr;
    if (is_folder(all_aside(folder_))) move_entries(entries_in_place(folder_), side.shelf.path());
    bring_quick_folders_back(folder_);
  };
  try {
    set_quick_folders_aside(folder_);
    move_entries(list_folder(side.shelf.path()), folder_);
    if (!side.checkout) side.checkout.emplace(origin_, folder_, lenders_);
    side_ = &side;
    work();
  } catch (...) {
    put_back();
    throw;
  }
  put_back();
}

Checkout& Workspace::checkout_in_place() {
  if (side_ == nullptr) return checkout_;
  return side_->checkout.value();
}

// Without its stamp, the checkout is cleared before it is used.
bool Workspace::is_empty() const { return entries_in_place(folder_) == std::vector{checkout_.source()}; }

void Workspace::check_out(const Revision& revision) {
  Checkout& checkout = checkout_in_place();
  if (!checkout.is_untouched()) make_writable(checkout.source());
  if (checkout.starts_anew_for(revision.tree)) builds_.drop_tied();
  checkout.move_to(revision, submodules_);
}

void Workspace::start_anew() {
  checkout_in_place().start_anew();
  builds_.drop_all();
}

BuildSite Workspace::site_for(const Revision& revision, const std::string& builder_key) const {
  const fs::path area = builds_.area(builder_key);
  return {.revision = revision,
          .source = checkout_.source(),
          .area = area,
          .notes = folder_ / Checkout::shared_name / "notes" / area.filename()};
}

}  // namespace bisect
