// The planner against a test that sometimes gives the wrong answer. Shared by the benchmark and the unit
// tests.
#pragma once

#include <random>

#include "src/search/narrow.h"

namespace bisect {

// Means over the trials.
struct NoiseFigures {
  double right = 0;
  double confidence = 0;
  double runs = 0;
  double builds = 0;
};

// With `build_seconds` of zero, a new revision costs no more than a repeat; a run costs one second.
inline NoiseFigures simulate_noise(size_t commits, FailureRates rates, double build_seconds,
                                   unsigned trials) {
  const Problem problem{.prior = std::vector<double>(commits + 1, 1),
                        .costs = {.build_overhead = build_seconds, .test_seconds = 1}};
  NoiseFigures mean;
  for (unsigned seed = 0; seed < trials; ++seed) {
    std::mt19937 rng(seed);
    const size_t culprit = 1 + rng() % commits;
    DirectOracle test(DirectOracle::Answers::may_be_flaky, {}, [&](size_t position) {
      mean.runs += 1.0 / trials;
      const bool fails =
          std::bernoulli_distribution(position >= culprit ? rates.when_bad : rates.when_good)(rng);
      return Sighting{fails ? Verdict::bad : Verdict::good};
    });
    test.update_costs = [&](Problem& priced, Evidence& evidence) {
      priced.costs = problem.costs;
      for (const auto& [position, sighting] : evidence.probes) evidence.ready.insert(position);
    };
    while (test.known.probes.empty() || test.known.probes.at(commits).runs.failures == 0)
      static_cast<void>(test.test({commits}));
    const Bracket bracket = narrow(problem, test);
    const Evidence& evidence = test.known;
    mean.right += (bracket.bad == culprit && bracket.first_step() == culprit ? 1.0 : 0.0) / trials;
    mean.confidence += (evidence.is_flaky ? bracket.confidence : 1) / trials;
    mean.builds += static_cast<double>(evidence.probes.size()) / trials;
  }
  return mean;
}

}  // namespace bisect
