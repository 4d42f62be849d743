// The files that CMake itself writes into a build folder, such as a configure_file's.
//
// CMake never removes one, so a header that a revision no longer generates would still be included. They are
// therefore listed as they appear, and removed before a fresh configuration. One that comes back the same
// gets its old time again, and rebuilds nothing.
#pragma once

#include <map>
#include <set>

#include "bisect/base/files.h"

namespace bisect {

class ConfiguredFiles {
 public:
  // Before CMake runs. Without a list, as after a CMake that was killed, the whole folder is removed.
  ConfiguredFiles(fs::path list, fs::path build_folder, bool is_fresh);

  // After it has run, with or without success.
  void save();

 private:
  struct Version {
    std::string hash;
    fs::file_time_type::rep time = 0;
  };

  fs::path list_;
  fs::path folder_;
  std::map<std::string, Version> files_;
  std::set<fs::path> others_;  // what Ninja and the builder have made
};

}  // namespace bisect
