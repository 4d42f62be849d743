#include <gmock/gmock.h>

#include "bisect/history/hunks.h"
#include "recipes/judge/failure_hints.h"

namespace bisect {
namespace {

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
  EXPECT_THAT(edit("return 1", "return 2").names, testing::ElementsAre("A::f(int", "g("));
  EXPECT_FALSE(edit("return 1", "return 2").and_more);
  EXPECT_TRUE(edit("limit = 1", "limit = 2").and_more);
  EXPECT_TRUE(edit("  return 1;\n", "  // why\n  return 1;\n").names.empty());
}

TEST(Hunks, NameMethodsInsideTheirClassAndTellOverloadsApart) {
  const std::string before = R"(namespace {
class Finder : public IRMutator {
  int depth = 0;

 protected:
  Expr visit(const Add *op) override { return add; }
  Expr visit(const ir::Call *op) override
  {
    if (op) {
      first();
    } else {
#if 1
      second();
#endif
    }
  }
};
})";
  const auto edit = [&](const std::string& word) {
    return functions_edited(before, replace_all(before, word, "other"));
  };
  EXPECT_THAT(edit("add").names, testing::ElementsAre("Finder::visit(Add"));
  EXPECT_THAT(edit("second").names, testing::ElementsAre("Finder::visit(Call"));
  EXPECT_TRUE(edit("depth").names.empty() && edit("depth").and_more);
}

}  // namespace
}  // namespace bisect
