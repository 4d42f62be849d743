#include "bisect/model/builder.h"

namespace bisect {

fs::path build_area(const fs::path& source, const std::string& builder_key) {
  fs::path area = source.parent_path() / "builds" / builder_key.substr(0, 12);
  // After the clock has stepped back, Ninja would take old outputs for newer than the files that are checked
  // out next.
  std::error_code absent;
  const auto built = fs::last_write_time(area / "build/.ninja_log", absent);
  if (!absent && built > fs::file_time_type::clock::now()) fs::remove_all(area);
  fs::create_directories(area);
  fs::last_write_time(area, fs::file_time_type::clock::now());
  return area;
}

}  // namespace bisect
