#include "recipes/run/time_limits.h"

#include <gmock/gmock.h>

namespace bisect {
namespace {

Outcome passed_in(double seconds) { return {.cells = {{.seconds = seconds}}}; }

Outcome hung_at(double limit) {
  return {.cells = {{"", CellStatus::failed, Failure{.kind = FailureKind::hang}, "", limit}},
          .time_limit = limit};
}

TEST(TimeLimits, AHangIsRunAgainOnceAPassingRunShowsTheLimitWasTight) {
  TimeLimits limits(std::nullopt);
  const Outcome hang = hung_at(limits.limit(Patience::high));
  limits.learn(hang);
  limits.learn(passed_in(0.1));
  EXPECT_TRUE(limits.still_holds(hang, Patience::high));
  EXPECT_FALSE(limits.still_holds(hung_at(limits.limit(Patience::normal)), Patience::high));
  EXPECT_EQ(limits.hang_limit(), 160);
  limits.learn(passed_in(15));
  EXPECT_FALSE(limits.still_holds(hang, Patience::normal));
  EXPECT_GE(limits.limit(Patience::normal), 150);
}

TEST(TimeLimits, WaitLongerOnceWhileNothingHasFinished) {
  TimeLimits limits(std::nullopt);
  const Outcome hang = hung_at(limits.limit(Patience::high));
  EXPECT_TRUE(limits.stretch());
  EXPECT_FALSE(limits.still_holds(hang, Patience::high));
  EXPECT_FALSE(limits.stretch());
}

TEST(TimeLimits, AChosenLimitIsExact) {
  TimeLimits limits(2.0);
  limits.learn(passed_in(1.9));
  EXPECT_EQ(limits.limit(Patience::high), 2);
  EXPECT_EQ(limits.hang_limit(), 2);
  EXPECT_FALSE(limits.still_holds(hung_at(1), Patience::normal));
  EXPECT_FALSE(limits.still_holds(passed_in(3), Patience::normal));
}

}  // namespace
}  // namespace bisect
