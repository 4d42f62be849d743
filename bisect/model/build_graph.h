#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace bisect {

// What a build reads, and what it costs to change each file. It only steers the search, so it may be
// that of a nearby revision.
struct BuildGraph {
  struct Unit {
    std::string output;
    double seconds = 0;   // of wall time, given the number of jobs
    bool traced = false;  // none of its functions is inlined, so a trace shows which have run
  };

  std::vector<Unit> units;                                  // compiles and generator runs
  std::map<std::string, std::vector<std::uint32_t>> users;  // path in the repository -> the units it dirties
  std::set<std::string> configuration;                      // the files that CMake reads
  double link_seconds = 0;
  std::set<std::string> left_out;      // the sources that a partial build does not compile
  double more_seconds_when_clean = 0;  // for those, or where a clean build goes without precompiled headers

  [[nodiscard]] bool is_traced() const {
    return std::any_of(units.begin(), units.end(), [](const Unit& unit) { return unit.traced; });
  }
};

}  // namespace bisect
