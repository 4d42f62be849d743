// The positions in a bracket that have not been tested, and what is known of those around them.
#pragma once

#include "bisect/search/problem.h"

namespace bisect {

// A run of untested positions, between two tested ones or the start of the route and one.
struct Gap {
  size_t first = 0;
  size_t last = 0;
  const Sighting* below = nullptr;
  const Sighting* above = nullptr;

  [[nodiscard]] bool borders_obstacle() const;
  [[nodiscard]] bool is_inside_stretch() const;
  [[nodiscard]] double chance_testable(size_t position) const;
};

std::vector<Gap> gaps_in(const Bracket& bracket, const Evidence& evidence);

// Once the culprit is most likely hidden in one stretch, only that stretch's edges are left to find. By step:
// the chance that the edge in the last of the open gaps is there. Empty until then.
std::vector<double> edge_chances(Span span, const std::vector<Gap>& open, const std::vector<double>& belief,
                                 const std::vector<double>& prior);

// Once both edges of a stretch that cannot be tested are known, a few probes go to the middle of its widest
// gaps.
std::optional<size_t> look_inside(const Problem& problem, const Bracket& bracket, const Evidence& evidence,
                                  const std::vector<Gap>& gaps);

}  // namespace bisect
