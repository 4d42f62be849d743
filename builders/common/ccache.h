#pragma once

#include "bisect/base/process.h"
#include "bisect/model/builder.h"

namespace bisect {

// ccache's settings for one build, and what it did in that build.
class Ccache {
 public:
  // `default_folder` is used unless CCACHE_DIR is set.
  Ccache(const fs::path& default_folder, const BuildSite& site);

  [[nodiscard]] const Environment& environment() const { return environment_; }
  [[nodiscard]] BuildWork work() const;

 private:
  fs::path stats_log_;
  Environment environment_;
};

// The user's own settings of ccache, which no step of a fresh build gets.
Words users_ccache_variables();

// Makes ccache and sccache compile every time, for compiles that cannot be checked afterwards.
Environment without_cached_objects();

// "NAME=value" for each variable that steers a compiler or CMake; for cache keys.
Words compiler_variables();

}  // namespace bisect
