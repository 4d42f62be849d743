#include <gmock/gmock.h>

#include "bisect/history/hunks.h"
#include "recipes/judge/failure_hints.h"
#include "src/hints/diagnostic_clues.h"
#include "src/hints/output_difference.h"

namespace bisect {
namespace {

TEST(FailureHints, PointToFilesFunctionsAndPasses) {
  const FailureHints hints(Failure{
      .signature = {.pass = "Machine Copy Propagation Pass", .frames = {"llvm::DAGCombiner::visitADD"}},
      .output = "llc: ../../source/llvm/lib/IR/Value.cpp:3: Assertion"});
  EXPECT_TRUE(hints.points_to_file("llvm/lib/IR/Value.cpp"));
  EXPECT_FALSE(hints.points_to_file("mlir/lib/IR/Value.cpp"));
  EXPECT_TRUE(hints.points_to_file("llvm/lib/CodeGen/SelectionDAG/DAGCombiner.cpp"));
  EXPECT_EQ(hints.depth_of_function("DAGCombiner::visitADD"), 0U);
  EXPECT_TRUE(hints.is_failing_pass("llvm/lib/CodeGen/MachineCopyPropagation.cpp"));
  EXPECT_FALSE(hints.is_failing_pass("llvm/lib/CodeGen/MachineSink.cpp"));
}

TEST(FailureHints, CountARepeatedFunctionOnce) {
  const FailureHints hints(Failure{
      .signature = {.function = "bits", .frames = {"bits", "bits", "ask", "ask", "ask", "ask", "fold"}}});
  EXPECT_EQ(hints.depth_of_function("ask"), 1U);
  EXPECT_EQ(hints.depth_of_function("fold"), 2U);
  EXPECT_TRUE(hints.shows_caller_of("bits"));
  EXPECT_FALSE(FailureHints(Failure{.signature = {.function = "bits"}}).shows_caller_of("bits"));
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

TEST(DiagnosticClues, FindTheEntryBehindAMessage) {
  const std::string table = R"(def err_anything : Error<"%0">;
def err_odd : Error<"%0 is odd here">;
def ext_odd : ExtWarn<err_odd.Summary>, InGroup<DiagGroup<"odd">>;
def warn_odd_count : Warning<
  "%select{a loop|%1 %select{case|label}2}0 is odd here; it has %3 "
  // One; or "more".
  "%plural{1:exit|:exits}3">, InGroup<DiagGroup<"odd">>;
  def err_mixed : Error<"cannot mix \"%0\" %diff{($ and $)|}1,2 at 100%%">;
)";
  using testing::ElementsAre;
  EXPECT_THAT(diagnostics_that_say(table, "a.c:3: 'x' is odd here"), ElementsAre("err_odd", "ext_odd"));
  EXPECT_THAT(diagnostics_that_say(table, "a.c:3:1: warning: 'x' label is odd here; it has 2 exits [-Wodd]"),
              ElementsAre("warn_odd_count"));
  EXPECT_THAT(diagnostics_that_say(table, R"(a.c:3: cannot mix "+" ('int' and 'A') at 100%)"),
              ElementsAre("err_mixed"));
  EXPECT_THAT(diagnostics_that_say(table, "a.c:3: something else"), ElementsAre());
}

TEST(DiagnosticClues, CountOnlyEditsToItsEntryAndItsFunctions) {
  const auto edits = [](const std::string& text, const std::string& word) {
    return edits_diagnostic("err_odd", text, replace_all(text, word, "changed"));
  };
  const std::string table = "def err_odd : Error<\n  \"first\">;\ndef err_odd_too : Error<\n  \"second\">;\n";
  EXPECT_TRUE(edits(table, "first"));
  EXPECT_FALSE(edits(table, "second"));
  const std::string source =
      "void Sema::a() {\n  if (first)\n    Diag(diag::err_odd);\n}\n"
      "void Sema::b() {\n  if (second)\n    Diag(diag::err_odd_too);\n}\n";
  EXPECT_TRUE(edits(source, "first"));
  EXPECT_FALSE(edits(source, "second"));
}

TEST(OutputDifference, NamesInstructionsButNotRegisters) {
  EXPECT_THAT(names_that_differ("\ts_mov_b32 s1, s2\n\tv_fma_f32 v1, v2 clamp\n\ts_endpgm\n",
                                "\ts_mov_b32 s3, s2\n\tv_mad_f32 v7, v2 clamp\n\ts_endpgm\n"),
              testing::ElementsAre("v_fma_f32", "v_mad_f32"));
  EXPECT_THAT(
      names_in_message("FileCheck fails at GCN: image_load, in lib/IR/Value.cpp, and isLegal() is false."),
      testing::ElementsAre("image_load", "isLegal"));
}

TEST(OutputDifference, FindsThePassWhateverTheListingsSyntax) {
  const std::string good = R"(*** IR Dump After Early CSE ***
define void @f() {
  %a = add i32 1, 2
}
# *** IR Dump After Dropped Since ***:
	%vreg1<def> = IMAGE_LOAD %vreg0
# *** IR Dump After Live Intervals ***:
16B		%vreg1<def> = IMAGE_LOAD %vreg0
	    Successors according to CFG: BB#1
32B		IMAGE_STORE %vreg1
# *** IR Dump After Machine Instruction Scheduler ***:
16B		%vreg1<def> = IMAGE_LOAD %vreg0
32B		IMAGE_STORE %vreg1
)";
  const std::string start = R"(; *** IR Dump After Early CSE (early-cse) ***
define void @f() {
  %sum = add nsw i32 1, 2
}
# *** IR Dump After Live Intervals (liveintervals) ***:
16B	  %1:vreg_128 = nofpexcept IMAGE_LOAD %0
  successors: %bb.1
32B	  IMAGE_STORE killed %1
# *** IR Dump After Machine Instruction Scheduler (machine-scheduler) ***:
)";
  EXPECT_EQ(first_pass_that_differs(good, start + "16B\t  %1 = IMAGE_LOAD %0\n32B\t  IMAGE_STORE %1\n"), "");
  EXPECT_EQ(first_pass_that_differs(good, start + "16B\t  IMAGE_STORE %1\n32B\t  %1 = IMAGE_LOAD %0\n"),
            "Machine Instruction Scheduler");
}

}  // namespace
}  // namespace bisect
