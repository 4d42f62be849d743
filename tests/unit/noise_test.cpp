#include <gtest/gtest.h>

#include "tests/bench/noise_simulation.h"

namespace bisect {
namespace {

TEST(Noise, ADeterministicTestCostsAFewRepeatsAndNoMoreBuilds) {
  const NoiseFigures mean = simulate_noise(255, {1, 0}, 100, 100);
  EXPECT_NEAR(mean.right, 1, 1e-9);
  EXPECT_LE(mean.builds, 9.01);
  EXPECT_LE(mean.runs, mean.builds + 9);
}

TEST(Noise, FlakyTestsStillGiveTheCulprit) {
  for (const FailureRates rates : {FailureRates{0.3, 0}, {0.8, 0}, {0.95, 0.05}, {0.5, 0.1}}) {
    for (const double build_seconds : {0, 100}) {
      EXPECT_GE(simulate_noise(200, rates, build_seconds, 150).right, 0.975)
          << rates.when_bad << " " << rates.when_good;
    }
  }
}

}  // namespace
}  // namespace bisect
