#include "bisect/base/disk_space.h"

#include <sys/statvfs.h>

#include <algorithm>

#include "bisect/base/text.h"

namespace bisect {
namespace {

// About what a program can write, and remove again on failing, between two looks.
constexpr std::uintmax_t least_free_bytes = 64 << 20;
constexpr std::uintmax_t least_free_files = 256;

// A small disk needs less, and one that tells no size needs nothing.
bool is_short(std::uintmax_t free, std::uintmax_t total, std::uintmax_t least) {
  return free < std::min(least, total / 16);
}

}  // namespace

void require_room(const std::vector<fs::path>& folders) {
  for (const auto& folder : folders) {
    struct statvfs disk {};
    if (statvfs(folder.c_str(), &disk) != 0) continue;
    const std::uintmax_t block = disk.f_frsize;
    const bool lacks_space = is_short(disk.f_bavail * block, disk.f_blocks * block, least_free_bytes);
    if (!lacks_space && !is_short(disk.f_favail, disk.f_files, least_free_files)) continue;
    throw DiskFull("the disk of {} is full: {} left. Make room; `bisect cache` shows what bisect keeps.",
                   folder.string(),
                   lacks_space ? format_size(disk.f_bavail * block) : counted(disk.f_favail, "inode"));
  }
}

}  // namespace bisect
