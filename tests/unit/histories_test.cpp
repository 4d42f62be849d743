#include <gtest/gtest.h>

#include "tests/bench/history_simulation.h"

namespace bisect {
namespace {

TEST(RandomHistories, NeverGiveAWrongCulprit) {
  HistoryFigures figures;
  simulate_histories(100, 150, figures);
  EXPECT_EQ(figures.wrong, 0);
  EXPECT_GT(figures.verified, 40);
  EXPECT_GT(figures.ambiguous, 10);
  EXPECT_GT(figures.with_transplants, 10);
  EXPECT_GT(figures.with_partial_builds, 20);
  EXPECT_GT(figures.contradicted, 10);
}

// In these histories a new run disagrees with a remembered one inside a merged branch.
TEST(RandomHistories, StaleRunsAreNotTakenForFlakiness) {
  HistoryFigures figures;
  for (const unsigned seed : {4057, 5818}) simulate_histories(seed, 1, figures);
  EXPECT_EQ(figures.verified, 2);
}

}  // namespace
}  // namespace bisect
