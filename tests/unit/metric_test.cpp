#include <gmock/gmock.h>

#include "bisect/search/ranks.h"
#include "tests/bench/metric_simulation.h"

namespace bisect {
namespace {

std::vector<size_t> steps_found(SimulatedMeter& meter, size_t commits) {
  std::vector<size_t> found;
  for (const auto& step : search_metric(meter, commits, 0).steps) found.push_back(step.bracket.bad);
  return found;
}

TEST(Ranks, MatchAWorkedExample) {
  // The ranks are 1 to 5, and only 2 is negative: (15 - 4) / sqrt(55).
  EXPECT_NEAR(signed_rank_z({1, -2, 3, 4, 500}), 11 / std::sqrt(55.0), 1e-12);
  EXPECT_EQ(signed_rank_z({0, 0, 1, -1}), 0);
  EXPECT_EQ(shift_of({1, 2, 9}, 1.96).estimate, 3.5);  // of 1, 1.5, 2, 5, 5.5 and 9
  EXPECT_TRUE(std::isinf(shift_of({1, 2, 9}, 1.96).high));
}

TEST(Metric, FindsASmallSlowdownUnderNoiseAndBlamesNoiseOnNobody) {
  const MetricFigures slowdown = simulate_metric(60, 1.06, 0.1, 8);
  EXPECT_NEAR(slowdown.found, 1, 1e-9);
  EXPECT_EQ(slowdown.blamed, 0);
  EXPECT_EQ(simulate_metric(60, 1, 0.1, 8).blamed, 0);
}

TEST(Metric, FindsSeveralStepsInEitherDirection) {
  for (unsigned seed = 0; seed < 5; ++seed) {
    SimulatedMeter meter({{20, 1.3}, {21, 1.05}, {120, 0.9}, {199, 1.2}}, 0.01, seed);
    EXPECT_THAT(steps_found(meter, 200), testing::ElementsAre(20, 21, 120, 199));
  }
}

TEST(Metric, AMachineThatSlowsDownIsNotACommit) {
  SimulatedMeter meter({}, 0.01, 1);
  meter.drift = 0.002;
  EXPECT_FALSE(search_metric(meter, 50, 0).ends_differ);
}

TEST(Metric, ABrokenStretchGivesCandidates) {
  SimulatedMeter meter({{22, 1.5}}, 0.01, 1);
  meter.broken = {20, 21, 22, 23};
  const Bracket bracket = search_metric(meter, 50, 0).steps.at(0).bracket;
  EXPECT_EQ(std::pair(bracket.first_step(), bracket.bad), std::pair(size_t{20}, size_t{24}));
}

TEST(Metric, CreepHasNoCulprit) {
  std::map<size_t, double> steps;
  for (size_t step = 1; step <= 100; ++step) steps[step] = 1.001;
  SimulatedMeter meter(steps, 0, 1);
  const MetricResult result = search_metric(meter, 100, 0);
  EXPECT_TRUE(result.ends_differ && result.gave_up && result.steps.empty());
}

}  // namespace
}  // namespace bisect
