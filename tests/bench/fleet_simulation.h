// Rounds that a fleet needs, when some of its probes are lost. Shared by the benchmark and the unit tests.
#pragma once

#include <random>

#include "bisect/search/belief.h"
#include "bisect/search/spread.h"

namespace bisect {

struct FleetFigures {
  double right = 0;
  double rounds = 0;
  double builds = 0;
};

// As in a real run, the bad end takes one worker until it has been seen.
inline FleetFigures simulate_fleet(size_t commits, size_t workers, double lost, unsigned trials) {
  const Problem problem{.prior = std::vector<double>(commits + 1, 1)};
  FleetFigures mean;
  for (unsigned seed = 0; seed < trials; ++seed) {
    std::mt19937 rng(seed);
    const size_t culprit = 1 + rng() % commits;
    Evidence evidence;
    while (true) {
      const bool has_bad_end = evidence.probes.contains(commits);
      std::vector<size_t> probes = spread_probes(problem, evidence, workers - (has_bad_end ? 0 : 1));
      if (!has_bad_end) probes.push_back(commits);
      if (probes.empty()) break;
      mean.rounds += 1.0 / trials;
      mean.builds += double(probes.size()) / trials;
      for (const size_t position : probes) {
        if (!std::bernoulli_distribution(lost)(rng))
          evidence.probes[position] = {position >= culprit ? Verdict::bad : Verdict::good};
      }
    }
    const Bracket bracket = bracket_of(problem, evidence);
    mean.right += bracket.bad == culprit && bracket.first_step() == culprit ? 1.0 / trials : 0;
  }
  return mean;
}

}  // namespace bisect
