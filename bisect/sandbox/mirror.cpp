#include "bisect/sandbox/mirror.h"

#include <deque>

#include "bisect/base/host.h"
#include "bisect/base/text.h"

namespace bisect {
namespace {

// This takes about a second. On macOS a copy shares the original's blocks, so its size costs nothing.
constexpr size_t most_names_copied = 10'000;
std::uintmax_t most_bytes_copied() {
  return std::uintmax_t{host_system() == "Darwin" ? 65'536U : 256U} << 20;
}

dev_t device_of(const fs::path& path) {
  struct stat status {};
  lstat(path.c_str(), &status);
  return status.st_dev;
}

void copy_folder(const fs::path& mirror, const fs::path& top, const std::vector<fs::path>& kept) {
  size_t names = 0;
  std::uintmax_t bytes = 0;
  for (std::deque<fs::path> folders{top}; !folders.empty(); folders.pop_front()) {
    const fs::path copy =
        mirror.string() + (folders.front().has_relative_path() ? folders.front().string() : "");
    if (names >= most_names_copied || has(kept, folders.front()) ||
        device_of(folders.front()) != device_of(top))
      continue;
    fs::remove(copy);
    fs::create_directories(copy);
    for (const auto& entry : list_folder(folders.front())) {
      const fs::path place = copy / entry.filename();
      std::error_code not_a_file;
      const std::uintmax_t size = fs::file_size(entry, not_a_file);
      const bool fits = ++names <= most_names_copied && !not_a_file && bytes + size <= most_bytes_copied();
      if (fs::is_symlink(entry)) {
        fs::copy_symlink(entry, place);
      } else if (fits && clone_file(entry, place)) {
        bytes += size;
      } else {
        fs::create_symlink(entry, place);
        if (is_folder(entry)) folders.push_back(entry);
      }
    }
  }
}

}  // namespace

void unfold_link(const fs::path& link) {
  if (!fs::is_symlink(link) || !is_folder(link)) return;
  const fs::path original = fs::canonical(link);
  fs::remove(link);
  fs::create_directory(link);
  for (const auto& entry : list_folder(original)) fs::create_symlink(entry, link / entry.filename());
}

void make_mirror(const fs::path& mirror, const fs::path& folder, const fs::path& home,
                 const std::vector<fs::path>& kept) {
  fs::create_directory_symlink("/", mirror);
  const auto open_way = [&](const fs::path& path) {
    fs::path place = mirror.parent_path();
    for (const auto& part : (mirror.filename() / path.relative_path()).parent_path())
      unfold_link(place /= part);
  };
  if (!folder.empty() && !lies_in(folder, kept)) {
    if (folder.has_relative_path()) open_way(folder);
    copy_folder(mirror, folder, kept);
  }
  if (home.empty() || lies_in(home / ".cache", kept)) return;
  // Drivers of GPUs fail without a cache that they can write to.
  open_way(home / ".cache");
  const fs::path cache = mirror / home.relative_path() / ".cache";
  if (fs::is_symlink(cache) && !is_within(folder, home / ".cache")) fs::remove(cache);
  fs::create_directories(cache);
}

}  // namespace bisect
