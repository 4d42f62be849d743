#include <gmock/gmock.h>

#include "bisect/history/hunks.h"
#include "recipes/run/time_limits.h"
#include "src/hints/failure_hints.h"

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
  EXPECT_FALSE(limits.still_holds(hung_at(1), Patience::normal));
  EXPECT_FALSE(limits.still_holds(passed_in(3), Patience::normal));
}

TEST(FailureHints, PointToFilesFunctionsAndPasses) {
  const FailureHints hints(Failure{
      .signature = {.pass = "Machine Copy Propagation Pass", .frames = {"llvm::DAGCombiner::visitADD"}},
      .output = "llc: ../../source/llvm/lib/IR/Value.cpp:3: Assertion"});
  EXPECT_TRUE(hints.points_to_file("llvm/lib/IR/Value.cpp"));
  EXPECT_FALSE(hints.points_to_file("mlir/lib/IR/Value.cpp"));
  EXPECT_TRUE(hints.points_to_file("llvm/lib/CodeGen/SelectionDAG/DAGCombiner.cpp"));
  EXPECT_TRUE(hints.points_to_function("DAGCombiner::visitADD"));
  EXPECT_TRUE(hints.is_failing_pass("llvm/lib/CodeGen/MachineCopyPropagation.cpp"));
  EXPECT_FALSE(hints.is_failing_pass("llvm/lib/CodeGen/MachineSink.cpp"));
}

TEST(Hunks, NameTheFunctionsThatAnEditTouches) {
  const std::string before =
      "int A::f(int a,\n         int b) {\n  return 1;\n}\n\nstatic int g() { return 1; }\nint limit = 1;\n";
  const auto edit = [&](const std::string& from, const std::string& to) {
    return functions_edited(before, replace_all(before, from, to));
  };
  EXPECT_THAT(edit("return 1", "return 2").names, testing::ElementsAre("A::f", "g"));
  EXPECT_FALSE(edit("return 1", "return 2").and_more);
  EXPECT_TRUE(edit("limit = 1", "limit = 2").and_more);
  EXPECT_TRUE(edit("  return 1;\n", "  // why\n  return 1;\n").names.empty());
}

}  // namespace
}  // namespace bisect
