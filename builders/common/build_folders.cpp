#include "builders/common/build_folders.h"

#include <map>

namespace bisect {
namespace {

constexpr const char* tie_file = ".tied-to-checkout";

// An LLVM build folder takes gigabytes, and ccache can refill one.
constexpr size_t build_areas_kept = 6;

}  // namespace

fs::path BuildFolders::area(const std::string& builder_key) const {
  fs::path area = folder_ / builder_key.substr(0, 12);
  fs::create_directories(area);
  fs::last_write_time(area, fs::file_time_type::clock::now());
  return area;
}

void BuildFolders::tie_to_checkout(const fs::path& area) { write_file(area / tie_file, ""); }

void BuildFolders::drop_tied() const {
  for (const auto& area : list_folder(folder_)) {
    if (is_file(area / tie_file)) remove_tree(area);
  }
}

void BuildFolders::drop_old() const { keep_newest(folder_, build_areas_kept - 1); }

void keep_newest(const fs::path& folder, size_t count) {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
  for (const auto& path : list_folder(folder)) newest_first.emplace(fs::last_write_time(path), path);
  size_t kept = 0;
  for (const auto& [time, path] : newest_first) {
    if (++kept > count) remove_tree(path);
  }
}

}  // namespace bisect
