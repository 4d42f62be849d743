#include <gtest/gtest.h>

#include "src/track/pass.h"
#include "tests/bench/fleet_simulation.h"
#include "tests/bench/series_simulation.h"

namespace bisect {
namespace {

TEST(ChangePoints, FindStepsAndDriftButNotNoise) {
  const SeriesFigures mean = simulate_series(6);
  EXPECT_NEAR(mean.steps_found, 1, 1e-9);
  EXPECT_NEAR(mean.drifts_found, 1, 1e-9);
  EXPECT_LE(mean.false_alarms, 2.001);  // one of these few seeds is very unlucky
}

TEST(ChangePoints, OneOrTwoSlowRunsAreNoStep) {
  EXPECT_TRUE(alarms_in(
                  60, [](size_t i) { return i == 30 || i == 31 || i == 59 ? 50 : 0; }, 1)
                  .empty());
}

TEST(ChangePoints, AnExactSeriesHasItsStepInPlace) {
  std::vector<double> values(10, 100);
  EXPECT_FALSE(find_change(values, 0, 0.01));
  values.resize(13, 104);
  EXPECT_EQ(find_change(values, 0, 0.01).value().index, 10);
  EXPECT_FALSE(find_change(values, 0, 0.05));
}

TEST(KeptTips, ThinOutWithAgeAndNeverComeBack) {
  size_t kept = 0;
  for (std::int64_t number = 1; number <= 2000; ++number) {
    kept += is_worth_keeping(number, 2000) ? 1 : 0;
    EXPECT_TRUE(is_worth_keeping(number, 2000) || !is_worth_keeping(number, 2001));
    EXPECT_TRUE(is_worth_keeping(number, number + 7));
  }
  EXPECT_LE(kept, 40);
  EXPECT_TRUE(is_worth_keeping(1, 2000));
}

TEST(Fleet, FindsTheCulpritInFewRoundsThoughProbesAreLost) {
  const FleetFigures mean = simulate_fleet(1000, 16, 0.2, 30);
  EXPECT_NEAR(mean.right, 1, 1e-9);
  EXPECT_LT(mean.rounds, 4.5);
}

}  // namespace
}  // namespace bisect
