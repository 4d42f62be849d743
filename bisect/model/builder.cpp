#include "bisect/model/builder.h"

namespace bisect {

fs::path build_area(const fs::path& source, const std::string& builder_key) {
  fs::path area = source.parent_path() / "builds" / builder_key.substr(0, 12);
  fs::create_directories(area);
  fs::last_write_time(area, fs::file_time_type::clock::now());
  return area;
}

}  // namespace bisect
