#include "builders/common/ccache.h"

#include "bisect/base/host.h"

namespace bisect {
namespace {

// None of the user's settings may widen what counts as a hit, or bring objects from elsewhere.
Environment settings_for(const CleanBuild& clean) {
  Environment settings{{"CCACHE_DIR", clean.folder / "ccache"},
                       {"CCACHE_CONFIGPATH", clean.folder / "ccache/ccache.conf"},
                       {"CCACHE_MAXSIZE", "0"},
                       {"CCACHE_COMPILERCHECK", "mtime"},
                       {"CCACHE_NOREMOTE_ONLY", "1"},
                       {"SCCACHE_RECACHE", "1"}};
  for (const char* name : {"REMOTE_STORAGE", "SECONDARY_STORAGE", "IGNOREHEADERS", "IGNOREOPTIONS"})
    settings[std::string("CCACHE_") + name] = "";
  if (clean.role == CleanBuild::Role::second) settings["CCACHE_READONLY"] = "1";
  if (clean.role == CleanBuild::Role::alone) settings["CCACHE_DISABLE"] = "1";
  return settings;
}

bool is_hit(std::string_view line) { return line == "direct_cache_hit" || line == "preprocessed_cache_hit"; }

}  // namespace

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
  if (site.clean) {
    environment_.merge(settings_for(*site.clean));
  } else if (environment_variable("CCACHE_DIR").empty()) {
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
    if (is_hit(line)) ++work.cached;
  }
  return work;
}

std::set<std::string> Ccache::served() const {
  std::set<std::string> names;
  std::string source;
  const std::string log = is_file(stats_log_) ? read_file(stats_log_) : "";
  for (const auto line : lines_of(log)) {
    if (line.starts_with("# ")) source = fs::path(line.substr(2)).filename();
    if (is_hit(line)) names.insert(source);
  }
  return names;
}

Environment ccache_without_shortcuts() { return {{"CCACHE_NODIRECT", "1"}, {"CCACHE_NODEPEND", "1"}}; }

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
