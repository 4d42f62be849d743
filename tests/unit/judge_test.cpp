#include "recipes/judge/judge.h"

#include <gmock/gmock.h>

#include <csignal>

#include "tests/unit/failures.h"

namespace bisect {
namespace {

TEST(Judge, RejectedInputIsBadOnlyWhenItIsTheBug) {
  const auto outcome = [](const std::string& errors) {
    return Outcome{.cells = {{"", CellStatus::failed, classified(errors, 1)}}};
  };
  const Outcome rejected = outcome("llc: a.ll:3:5: error: expected type\n");
  EXPECT_EQ(judge(rejected, {reference_from(outcome("LLVM ERROR: x\n"))}).verdict, Verdict::untestable);
  EXPECT_EQ(judge(rejected, {reference_from(rejected)}).verdict, Verdict::bad);
  EXPECT_EQ(judge(outcome("llc: Unknown command line argument '-x'\n"), {reference_from(rejected)}).verdict,
            Verdict::untestable);
}

Cell stopped_at(size_t step, const std::string& errors, int status) {
  Cell cell{"", CellStatus::failed, classified(errors, status)};
  cell.failure->step = step;
  for (size_t earlier = 1; earlier < step; ++earlier) cell.finished_steps.insert(earlier);
  return cell;
}

TEST(Judge, ACrashIsGoneOnceItsStepGetsToItsEnd) {
  const Cell bad = stopped_at(2, "LLVM ERROR: no registers\n", 1);
  const Criteria criteria{{{"", *bad.failure}}};
  EXPECT_EQ(judge(stopped_at(3, "", 1), criteria).verdict, Verdict::good);
  EXPECT_EQ(judge(stopped_at(3, "LLVM ERROR: no registers\n", 1), criteria).verdict, Verdict::bad);
  EXPECT_EQ(judge(stopped_at(2, "", 1), criteria).verdict, Verdict::other_failure);
  EXPECT_EQ(judge(stopped_at(1, "", 1), criteria).verdict, Verdict::other_failure);
  const Criteria no_crash{{{"", *stopped_at(2, "error: no\n", 1).failure}}};
  EXPECT_EQ(judge(stopped_at(3, "", 1), no_crash).verdict, Verdict::other_failure);
}

TEST(Judge, TheGoodEndMayGiveOnlyAnOrdinaryErrorOfThatStep) {
  const Failure sought = *stopped_at(2, "", -SIGSEGV).failure;
  const Cell good = stopped_at(2, "Error: thrown\n", 1);
  EXPECT_TRUE(could_be_good(*good.failure, sought));
  for (const Cell& cell : {stopped_at(1, "Error: thrown\n", 1), stopped_at(2, "unknown option -x\n", 1),
                           stopped_at(2, "", -SIGABRT), stopped_at(2, "LLVM ERROR: no registers\n", 1)})
    EXPECT_FALSE(could_be_good(*cell.failure, sought)) << cell.failure->summary;
  const Criteria criteria{.reference = {{"", sought}}, .good_diagnostic = good.failure};
  EXPECT_EQ(judge(good, criteria).verdict, Verdict::good);
  EXPECT_EQ(judge(stopped_at(2, "Error: out of handles\n", 1), criteria).verdict, Verdict::other_failure);
}

Cell runner_cell(const std::string& output) {
  return {
      "", CellStatus::failed,
      classify_step({.argv = {"runner"}}, {.code = 1, .output = output, .errors = "Errors while running\n"})};
}

TEST(TestRunners, NameTheTestsThatFail) {
  const std::vector<std::tuple<std::string, std::set<std::string>, size_t>> runs{
      {"1/4 Test #1: ok .....   Passed    0.01 sec\nThe following tests did not run:\n\t  2 - off "
       "(Disabled)\n\n"
       "The following tests FAILED:\n\t  3 - a b (Failed)\n\t 14 - c (Subprocess aborted)   slow\n",
       {"a b", "c"},
       1},
      {"FAIL: S :: a.ll (1 of 9)\nFailed Tests (1):\n  S :: a.ll\n\nTimed Out Tests (1):\n  S :: b.ll\n\n  "
       "Passed: 7\n",
       {"S :: a.ll", "S :: b.ll"},
       7},
      {"[  FAILED  ] A.b (0 ms)\n[  PASSED  ] 3 tests.\n[  FAILED  ] 2 tests, listed below:\n[  FAILED  ] "
       "A.b\n"
       "\x1b[0;31m[  FAILED  ] \x1b[mAll/B.c/1, where GetParam() = 0x55\r\n",
       {"A.b", "All/B.c/1"},
       3},
      {"=== FAILURES ===\n___ test_a[x y] ___\nFAILED t.py::test_a[x y] - assert 1 == 2\nERROR u.py\n"
       "=== 1 failed, 2 passed, 1 error in 0.1s ===\n",
       {"t.py::test_a[x y]", "u.py"},
       2},
      {"=== FAILURES ===\n___ test_a ___\n_ _ _ _ _\n1 failed in 0.1s\n", {"test_a"}, 0},
      {"PASS: a\nXFAIL: b\nFAIL: c.sh\nERROR: d\n# FAIL:  1\n", {"c.sh", "d"}, 1},
      {"FAIL: gcc.dg/a.c (test for excess errors)\n# of expected passes\t\t5\n", {"gcc.dg/a.c"}, 5},
      {" 12: wide input       FAILED (io.at:40)\n", {"wide input"}, 0},
      {"FAIL: got 3, not 8\nFAILED: a.o\n", {}, 0}};
  for (const auto& [output, names, passed] : runs) {
    const Failure failure = runner_cell(output).failure.value();
    EXPECT_EQ(failure.signature.tests, names) << output;
    EXPECT_EQ(failure.tests_passed, passed) << output;
  }
}

// One letter for each of the tests a, b, c and so on: it passes, or it fails.
Cell suite_with(const std::string& results) {
  std::string output;
  for (size_t i = 0; i < results.size(); ++i)
    output += fmt::format("{}: {:c}\n", results[i] == 'p' ? "PASS" : "FAIL", static_cast<char>('a' + i));
  return runner_cell(output);
}

TEST(TestRunners, TheEndsSayWhichTestsAreSought) {
  const std::vector<std::tuple<std::string, std::string, std::string, Verdict>> rows{
      {"ppp", "ppf", "ppf", Verdict::bad},           {"ppp", "ppf", "pfp", Verdict::good},
      {"ppp", "ppf", "pf", Verdict::other_failure},  {"ppp", "ppf", "fff", Verdict::other_failure},
      {"ppp", "pff", "ppf", Verdict::other_failure}, {"fpp", "fpf", "fpp", Verdict::good},
      {"fpp", "fpf", "ppf", Verdict::bad},           {"fpp", "fpf", "ffp", Verdict::good}};
  for (const auto& [good, bad, probe, verdict] : rows) {
    Criteria criteria{{{"", *suite_with(bad).failure}}};
    if (contains(good, "f")) criteria.good_diagnostic = suite_with(good).failure;
    EXPECT_EQ(judge(suite_with(probe), criteria).verdict, verdict) << good << ' ' << bad << ' ' << probe;
  }
}

TEST(TestRunners, AHomeMadeOneIsHeardOnStandardOutput) {
  const Failure bounds = *runner_cell("bounds went wrong at 0x10\n").failure;
  EXPECT_TRUE(same_failure(bounds, *runner_cell("-- Test X - Failed\nbounds went wrong at 0x20\n").failure));
  EXPECT_FALSE(same_failure(bounds, *runner_cell("sorting went wrong at 0x10\n").failure));
}

TEST(TestRunners, OneTestMayFailInTwoWays) {
  const std::string list = "Failed Tests (1):\n  S :: a.ll\n";
  const Failure crash = *runner_cell("# | " + glibc_assertion("A.cpp:3", "f", "x") + list).failure;
  const Failure unmet = *runner_cell(list).failure;
  EXPECT_FALSE(same_failure(crash, unmet));
  EXPECT_TRUE(could_be_good(unmet, crash));
}

}  // namespace
}  // namespace bisect
