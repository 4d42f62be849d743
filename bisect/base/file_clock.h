// Build tools trust the times of files, so the clock that dates them must never step back unnoticed. On a
// network disk that clock is not this machine's, so it is read by writing a file.
#pragma once

#include "bisect/base/files.h"

namespace bisect {

class FileClock {
 public:
  // `stamp` is a file in `folder` that is written before each build.
  FileClock(fs::path folder, fs::path stamp) : folder_(std::move(folder)), stamp_(std::move(stamp)) {}

  // If so, what was built since the stamp was written cannot be trusted.
  [[nodiscard]] bool has_stepped_back() const;

  // Whether build tools would take some of these files for newer than what is written next. It waits where a
  // moment mends that.
  [[nodiscard]] bool misdates(const fs::path& files) const;

 private:
  [[nodiscard]] bool wait_until_later_than(const fs::path& files) const;  // false if that is far off

  fs::path folder_;
  fs::path stamp_;
};

// The time that a file written into the folder now gets.
fs::file_time_type time_in(const fs::path& folder);

}  // namespace bisect
