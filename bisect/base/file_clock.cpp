#include "bisect/base/file_clock.h"

#include <thread>

#include "bisect/base/interrupt.h"

namespace bisect {
namespace {

constexpr std::chrono::seconds longest_wait{3};

}  // namespace

fs::file_time_type time_in(const fs::path& folder) {
  write_file(folder / "now", "");
  return fs::last_write_time(folder / "now");
}

bool FileClock::has_stepped_back() const {
  return is_file(stamp_) && fs::last_write_time(stamp_) > time_in(folder_);
}

// Build tools rebuild only for an input that is strictly newer, and some file systems count in whole seconds.
bool FileClock::wait_until_later_than(const fs::path& files) const {
  auto newest = fs::file_time_type::min();
  walk_folder(files, [&](const fs::path& path, const struct stat& status) {
    std::error_code gone;
    if (S_ISREG(status.st_mode)) newest = std::max(newest, fs::last_write_time(path, gone));
  });
  for (auto now = time_in(folder_); now <= newest; now = time_in(folder_)) {
    if (newest - now > longest_wait) return false;
    throw_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

// Files from the future that are back after the folder was emptied for it are dated so by the project.
bool FileClock::misdates(const fs::path& files) const {
  const bool was_so_before = fs::remove(folder_ / "misdated");
  const bool is_so = !wait_until_later_than(files);
  if (is_so) write_file(folder_ / "misdated", "");
  return has_stepped_back() || (is_so && !was_so_before);
}

}  // namespace bisect
