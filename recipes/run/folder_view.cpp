#include "recipes/run/folder_view.h"

#include <fcntl.h>
#include <re2/re2.h>

#include <deque>

#include "bisect/base/host.h"

namespace bisect {
namespace {

// How much is copied for a folder without being asked for.
struct Allowance {
  size_t names;
  std::uintmax_t bytes;
};

// This takes some milliseconds.
constexpr Allowance when_traced{300, 8 << 20};

// On macOS a copy shares the original's blocks, so its size costs nothing.
Allowance when_not_traced() {
  return {20'000, std::uintmax_t{host_system() == "Darwin" ? 65'536U : 256U} << 20};
}

fs::path without_slash(const fs::path& path) {
  const fs::path normal = path.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

// Nothing if there are more than `most`, so that a huge folder is not read to its end.
std::optional<std::vector<fs::path>> names_in(const fs::path& folder, size_t most) {
  std::vector<fs::path> paths;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
    if (paths.size() == most) return std::nullopt;
    paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

}  // namespace

FolderView::FolderView(fs::path original, fs::path root, const std::set<std::string>& wanted, bool is_traced)
    : original_(std::move(original)),
      root_(std::move(root)),
      is_traced_(is_traced && !wanted.contains(all_that_fits)) {
  // It lies as deep as the original, so that `..` leads somewhere. A test may split its path at blanks.
  static const RE2 unsafe(R"([^\w.+-])", RE2::Latin1);
  fs::create_directories(root_);
  folder_ = root_ = fs::canonical(root_);
  present_.insert("/");
  for (const auto& part : original_.relative_path()) {
    std::string name = part;
    if (RE2::GlobalReplace(&name, unsafe, "_") > 0) fs::create_symlink(name, folder_ / part);
    fs::create_directory(folder_ /= name);
  }
  for (fs::path above = original_; above.has_relative_path(); above = above.parent_path())
    present_.insert(above);
  is_whole_ = copy_what_fits(original_);
  if (!is_traced_) copy_settings_above();
  for (const auto& path : wanted) {
    if (path != all_that_fits) bring(without_slash(path));
  }
  for (const auto& path : wanted) {
    if (is_traced_ && path.ends_with('/') && is_folder(path)) show_names(without_slash(path));
  }
}

std::optional<fs::path> FolderView::original_of(const fs::path& path) const {
  const fs::path normal = without_slash(path);
  if (!is_within(normal, root_)) return std::nullopt;
  return without_slash(original_ / normal.lexically_relative(folder_));
}

fs::path FolderView::place_of(const fs::path& original) const {
  return without_slash(folder_ / original.lexically_relative(original_));
}

void FolderView::replace(const fs::path& name) {
  const auto original = original_of(folder_ / name);
  if (!original || is_folder(*original)) return;
  if (is_folder(original->parent_path())) make_folder(original->parent_path());
  present_.insert(*original);
  replaced_.insert(*original);
}

bool FolderView::is_new(const fs::path& path) const {
  const auto original = original_of(path);
  return is_file(path) && (!original || !is_file(*original) || is_replaced(*original) ||
                           fs::last_write_time(path) != fs::last_write_time(*original));
}

std::optional<std::string> FolderView::lacked_by(const Access& access) const {
  const auto asked = original_of(access.path);
  if (!asked) return std::nullopt;
  fs::path path = *asked;
  while (!is_file(path) && !is_folder(path)) path = path.parent_path();
  if (is_within(path, root_)) return std::nullopt;
  const bool lists = path == *asked && is_folder(path) &&
                     (access.kind == Access::Kind::listed || access.kind == Access::Kind::read);
  if (lists && !complete_.contains(path)) return (path / "").string();
  if (access.kind == Access::Kind::looked_for && complete_.contains(path.parent_path())) return std::nullopt;
  return present_.contains(path) ? std::nullopt : std::optional(path.string());
}

// What lies beside it is likely to be wanted next, and each thing found lacking costs a run.
void FolderView::bring(const fs::path& original) {
  const fs::path folder = is_folder(original) ? original : original.parent_path();
  if (!is_folder(folder)) return;
  make_folder(folder);
  if (is_file(original)) copy_file(original);
  if (!is_within(original_, folder)) copy_what_fits(folder);
}

void FolderView::make_folder(const fs::path& original) {
  if (!present_.insert(original).second) return;
  make_folder(original.parent_path());
  fs::create_directories(place_of(original));
}

// A link leads to the view's copy of its target, so that both names are still one file.
void FolderView::copy_file(const fs::path& original) {
  if (!present_.insert(original).second) return;
  if (!fs::is_symlink(original)) return static_cast<void>(clone_file(original, place_of(original)));
  const fs::path target = fs::canonical(original);
  make_folder(target.parent_path());
  copy_file(target);
  fs::create_symlink(place_of(target), place_of(original));
}

// Nearest first. A link to a folder becomes a folder. Returns whether everything did fit.
bool FolderView::copy_what_fits(const fs::path& original) {
  Allowance left = is_traced_ ? when_traced : when_not_traced();
  bool has_all = true;
  for (std::deque<fs::path> folders{original}; !folders.empty(); folders.pop_front()) {
    const fs::path folder = folders.front();
    const auto paths = complete_.contains(folder) ? std::nullopt : names_in(folder, left.names);
    has_all &= paths.has_value();
    if (!paths) continue;
    left.names -= paths->size();
    bool has_files = true;
    for (const auto& path : *paths) {
      std::error_code not_a_file;
      const std::uintmax_t bytes = fs::file_size(path, not_a_file);
      if (is_folder(path)) {
        make_folder(path);
        if (path.filename() != ".git" && !is_within(root_, path)) folders.push_back(path);
      } else if (!not_a_file && bytes <= left.bytes) {
        left.bytes -= bytes;
        copy_file(path);
      } else if (!not_a_file) {
        has_all = has_files = false;
      }
    }
    if (has_files) complete_.insert(folder);
  }
  return has_all;
}

// Clang's tools look for these in every folder above their input.
void FolderView::copy_settings_above() {
  for (fs::path above = original_; above.has_relative_path();) {
    above = above.parent_path();
    for (const char* name : {".clang-format", "_clang-format", ".clang-tidy", "compile_flags.txt"}) {
      if (is_file(above / name)) copy_file(above / name);
    }
  }
}

// A hollow file has the original's size and time, and takes no room. Whoever opens it has the run repeated.
void FolderView::show_names(const fs::path& original) {
  if (!complete_.insert(original).second) return;
  for (const auto& path : list_folder(original)) {
    if (is_folder(path)) make_folder(path);
    if (!is_file(path) || present_.contains(path)) continue;
    const fs::path hollow = place_of(path);
    Descriptor::open(hollow, O_WRONLY | O_CREAT);
    fs::resize_file(hollow, fs::file_size(path));
    fs::permissions(hollow, fs::status(path).permissions());
    fs::last_write_time(hollow, fs::last_write_time(path));
  }
}

}  // namespace bisect
