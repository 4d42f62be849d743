// Which headers to precompile for which files.
//
// Three quarters of an unoptimised LLVM build is spent parsing the same headers again and again. One
// precompiled header for all of LLVM makes every file pay for, and depend on, headers that it does not
// use; one for each folder costs more to build than the small folders save. So folders start apart and
// are merged, best pair first, for as long as the estimated saving grows.
//
// The plan is made once and kept: were it made anew for each revision, a small shift in it would
// rebuild a whole group and defeat ccache.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "bisect/base/files.h"
#include "bisect/base/text.h"

namespace bisect {

struct SourceUnit {
  std::string path;
  Words include_folders;
  std::string flavour;  // only units of one flavour can share a precompiled header

  [[nodiscard]] std::string folder() const { return fs::path(path).parent_path(); }
};

struct HeaderGroup {
  Words folders;
  Words headers;  // in the order to include them; empty if precompiling does not pay
};

struct HeaderPlan {
  std::vector<HeaderGroup> groups;
  std::set<std::string> plain_sources;  // compiled without a precompiled header
  bool shared_code = true;   // inline functions are compiled once for each group; see tuned_manifest.h
  bool proven = false;       // a build by this plan has linked and run
  double seconds_saved = 0;  // of CPU time in a whole build, where that has been measured

  // An empty plan if there is no such file.
  static HeaderPlan load(const fs::path& file);
  void save(const fs::path& file) const;

  // Adds groups for the folders that have none yet.
  void cover(const std::vector<SourceUnit>& units);
};

}  // namespace bisect
