// The planner against a test that sometimes gives the wrong answer. Shared by the benchmark and the unit
// tests.
#pragma once

#include <random>

#include "bisect/search/planner.h"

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
                        .costs = {.build_overhead = build_seconds, .test_seconds = 1},
                        .most_repeats = 2000};
  NoiseFigures mean;
  for (unsigned seed = 0; seed < trials; ++seed) {
    std::mt19937 rng(seed);
    const size_t culprit = 1 + rng() % commits;
    Evidence evidence;
    const auto run = [&](size_t position) {
      const bool fails =
          std::bernoulli_distribution(position >= culprit ? rates.when_bad : rates.when_good)(rng);
      const auto [entry, is_new] =
          evidence.probes.try_emplace(position, Sighting{fails ? Verdict::bad : Verdict::good});
      Runs& runs = entry->second.runs;
      ++(fails ? runs.failures : runs.passes);
      evidence.is_flaky = evidence.is_flaky || (runs.failures > 0 && runs.passes > 0);
      evidence.repeats += is_new ? 0 : 1;
      evidence.ready.insert(position);
      mean.runs += 1.0 / trials;
      return fails;
    };
    for (bool failed = false; !failed;) failed = run(commits);
    Bracket bracket;
    for (bool done = false; !done;) {
      const Action action = plan_next(problem, evidence).action;
      done = std::holds_alternative<Bracket>(action);
      if (done) {
        bracket = std::get<Bracket>(action);
      } else {
        run(std::get<Probe>(action).position);
      }
    }
    mean.right += (bracket.bad == culprit && bracket.first_step() == culprit ? 1.0 : 0.0) / trials;
    mean.confidence += (evidence.is_flaky ? bracket.confidence : 1) / trials;
    mean.builds += static_cast<double>(evidence.probes.size()) / trials;
  }
  return mean;
}

}  // namespace bisect
