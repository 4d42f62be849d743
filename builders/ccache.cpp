#include "builders/ccache.h"

#include "bisect/base/host.h"

namespace bisect {

Ccache::Ccache(const fs::path& default_folder, const BuildSite& site)
    : stats_log_(site.area / "ccache-stats.log") {
  fs::create_directories(site.area);
  fs::remove(stats_log_);
  environment_ = {
      {"CCACHE_STATSLOG", stats_log_},
      // On a miss, take the headers from the compiler's depfile and spare a run of the preprocessor.
      {"CCACHE_DEPEND", "1"},
      // A checkout is always "too new" for ccache, but nothing edits it during a build. The other two
      // are what ccache asks for precompiled headers.
      {"CCACHE_SLOPPINESS", "include_file_ctime,include_file_mtime,pch_defines,time_macros"},
  };
  if (environment_variable("CCACHE_DIR").empty()) {
    environment_["CCACHE_DIR"] = default_folder;
    // ccache's own default, 5 GB, holds too few LLVM builds.
    if (environment_variable("CCACHE_MAXSIZE").empty()) environment_["CCACHE_MAXSIZE"] = "20G";
  } else {
    environment_["CCACHE_DIR"] = fs::absolute(environment_variable("CCACHE_DIR"));
  }
}

BuildWork Ccache::work() const {
  BuildWork work;
  const std::string log = is_file(stats_log_) ? read_file(stats_log_) : "";
  for (const auto line : lines_of(log)) {
    if (line == "cache_miss") ++work.compiled;
    if (line == "direct_cache_hit" || line == "preprocessed_cache_hit") ++work.cached;
  }
  return work;
}

Words compiler_variables() {
  Words variables;
  for (const std::string name : {"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH",
                                 "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "CMAKE_PREFIX_PATH",
                                 "CMAKE_TOOLCHAIN_FILE", "PKG_CONFIG_PATH", "LLVM_DIR", "SDKROOT"}) {
    variables.push_back(name + "=" + environment_variable(name));
  }
  return variables;
}

}  // namespace bisect
