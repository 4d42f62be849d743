// What probes and transplants cost, given what has been built.
//
// ccache holds a unit for a position if no step between that position and a built one dirties it. So
// between two built positions, a unit must be compiled from its first change up to its last.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <vector>

namespace bisect {

using Numbers = std::vector<std::uint32_t>;

// Without units every build costs `build_overhead`.
struct CostModel {
  std::vector<double> unit_seconds;
  std::vector<Numbers> file_users;  // by file: the units that it dirties
  std::vector<Numbers> step_files;  // by step: the files that it changes; step 0 is empty
  double build_overhead = 1;        // checkout, configuring and linking
  double test_seconds = 0;
  double more_seconds_when_clean = 0;

  [[nodiscard]] double full_build() const;

  // By file: the seconds of the units that it dirties.
  [[nodiscard]] std::vector<double> file_seconds() const;

  // Of the units that these files dirty.
  [[nodiscard]] double seconds_for(const Numbers& files) const;

  // For each position from `first` to `last`: the seconds to compile it, without the overhead.
  [[nodiscard]] std::vector<double> compile_seconds(const std::set<size_t>& built, size_t first,
                                                    size_t last) const;
};

// Adds up the cost of files, counting each unit once.
class CostTally {
 public:
  explicit CostTally(const CostModel& model);

  // Returns the units that are new to the tally.
  Numbers add(const Numbers& files);
  [[nodiscard]] double seconds() const { return seconds_; }

  // By file: what adding it would add.
  [[nodiscard]] std::vector<double> seconds_by_file() const;

 private:
  const CostModel& model_;
  std::vector<bool> files_seen_;
  std::vector<bool> units_seen_;
  double seconds_ = 0;
};

}  // namespace bisect
