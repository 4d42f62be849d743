#include "builders/common/ccache.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/base/host.h"

namespace bisect {
namespace {

// The assembler reads files that the preprocessor never sees. ccache runs the preprocessor through this
// script, which fails where the text names such a file, and ccache then compiles without its cache.
constexpr const char* preprocessor_guard_name = "bisect-preprocess";
constexpr const char* preprocessor_guard = R"sh(#!/bin/sh
printed=$(mktemp) || exit
trap 'rm -f "$printed"' EXIT
output=$printed previous=
for word; do
  if [ "$previous" = -o ]; then output=$word; fi
  previous=$word
done
"$@" >"$printed" && cat "$printed" || exit
LC_ALL=C grep -Eqi '\.(incbin|include)[[:space:]"\\]' "$output"
[ $? = 1 ]
)sh";

std::string file_url(const fs::path& folder) {
  std::string url = "file:";
  for (const unsigned char byte : folder.string())
    url += std::isalnum(byte) != 0 || byte == '/' ? std::string(1, char(byte)) : fmt::format("%{:02X}", byte);
  return url;
}

// A fresh build fills the search's cache too, so that it is not wasted if it turns out not to be the answer.
// That cache may be the user's. These lines of its configuration keep it from being trimmed to another size.
// Nothing if it must not be written to.
std::optional<std::string> limits_of_cache(const Environment& search) {
  static const RE2 limit(R"(\) ((max_size|max_files|umask) = .+))");
  static const RE2 closed(R"(\) (read_only|read_only_direct|disable) = true)");
  if (!find_program("ccache")) return std::nullopt;
  const ProcessResult shown = run_process({.argv = {"ccache", "--show-config"}, .environment = search});
  if (!shown.ok() || RE2::PartialMatch(shown.output, closed)) return std::nullopt;
  std::string limits;
  re2::StringPiece rest(shown.output);
  for (std::string line; RE2::FindAndConsume(&rest, limit, &line);) limits += line + "\n";
  return limits;
}

// The pair's objects are ccache's remote storage, under the hash of their preprocessed input. The direct mode
// would go by the headers that an earlier compile read, and miss a new one that hides one of those.
Environment settings_for_pair(const PairCache& pair, const Environment& search) {
  const fs::path configuration = pair.folder / "ccache.conf";  // in place of the user's and the system's
  const std::string objects = file_url(pair.folder / "objects");
  Environment settings{{"CCACHE_CONFIGPATH", configuration},
                       {"CCACHE_STATSLOG", search.at("CCACHE_STATSLOG")},
                       {"CCACHE_REMOTE_STORAGE", objects},
                       {"CCACHE_SECONDARY_STORAGE", objects},  // its name before ccache 4.7
                       // These widen no hit here, but without them ccache refuses a precompiled header.
                       {"CCACHE_SLOPPINESS", "include_file_ctime,include_file_mtime,time_macros"},
                       {"SCCACHE_RECACHE", "1"}};
  // ccache would split a whole path at its spaces.
  const fs::path guard = pair.folder / "bin" / preprocessor_guard_name;
  write_file(guard, preprocessor_guard);
  make_executable(guard);
  settings["PATH"] = environment_variable("PATH") + ":" + guard.parent_path().string();
  std::optional<std::string> limits;
  if (pair.may_read) {
    settings["CCACHE_NODIRECT"] = "1";
    settings["CCACHE_PREFIX_CPP"] = preprocessor_guard_name;
  } else {
    settings["CCACHE_RECACHE"] = "1";
    limits = limits_of_cache(search);
  }
  if (limits) {
    settings["CCACHE_DIR"] = search.at("CCACHE_DIR");
  } else {
    settings["CCACHE_DIR"] = pair.folder / "ccache";
    settings["CCACHE_REMOTE_ONLY"] = "1";
  }
  write_file(configuration, limits.value_or(""));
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
  const std::string chosen = environment_variable("CCACHE_DIR");
  environment_["CCACHE_DIR"] = chosen.empty() ? default_folder : fs::absolute(chosen);
  // ccache's own default, 5 GB, holds too few LLVM builds.
  if (chosen.empty() && environment_variable("CCACHE_MAXSIZE").empty())
    environment_["CCACHE_MAXSIZE"] = "20G";
  if (site.clean) environment_ = settings_for_pair(*site.clean, environment_);
}

BuildWork Ccache::work() const {
  BuildWork work;
  const std::string log = is_file(stats_log_) ? read_file(stats_log_) : "";
  for (const auto line : lines_of(log)) {
    if (line == "cache_miss" || line == "recache") ++work.compiled;
    if (is_hit(line)) ++work.cached;
  }
  return work;
}

Words users_ccache_variables() {
  Words names;
  for (const auto& setting : all_variables()) {
    if (setting.starts_with("CCACHE_")) names.push_back(setting.substr(0, setting.find('=')));
  }
  return names;
}

Environment without_cached_objects() { return {{"CCACHE_RECACHE", "1"}, {"SCCACHE_RECACHE", "1"}}; }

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
