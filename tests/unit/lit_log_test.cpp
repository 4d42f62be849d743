#include "recipes/lit/lit_log.h"

#include <gtest/gtest.h>

#include "bisect/base/text.h"

namespace bisect {
namespace {

const char* const whole_lit_log = R"([12/13] Running all regression tests
-- Testing: 9 tests, 2 workers --
PASS: LLVM :: Other/fine.ll (1 of 9)
XFAIL: LLVM :: Other/known.ll (2 of 9)
FAIL: LLVM :: Other/a b.ll (3 of 9)
******************** TEST 'LLVM :: Other/a b.ll' FAILED ********************
# RUN: at line 1
# | FAIL: inner :: quoted.txt (1 of 1)
********************
FAIL: LLVM-Unit :: ADT/./ADTTests/3/16 (4 of 9)
FAIL: LLVM-Unit :: IR/./IRTests/0/2 (5 of 9)
XPASS: Clang Tools :: mended.cpp (6 of 9)
TIMEOUT: lld :: ELF/slow.s (7 of 9, 2 of 2 attempts)
UNRESOLVED: libomptarget :: amdgcn :: empty.c (8 of 9)
********************
Expectedly Failed Tests (1):
  LLVM :: Other/known.ll

********************
Unresolved Tests (1):
  libomptarget :: amdgcn :: empty.c

********************
Timed Out Tests (1):
  lld :: ELF/slow.s

********************
Failed Tests (3):
  LLVM :: Other/a b.ll
  LLVM-Unit :: ADT/./ADTTests/APIntTest/Rotate
  LLVM-Unit :: IR/./IRTests/0/2

********************
Unexpectedly Passed Tests (1):
  Clang Tools :: mended.cpp

Slowest Tests:
1.20s: LLVM :: Other/fine.ll
)";

TEST(LitLog, GivesTheSameTestsHoweverItWasKept) {
  const std::vector<FailedTest> expected{{"Clang Tools", "mended.cpp", true},
                                         {"LLVM", "Other/a b.ll"},
                                         {"LLVM-Unit", "ADT/./ADTTests/APIntTest/Rotate"},
                                         {"LLVM-Unit", "IR/./IRTests/0/2"},
                                         {"libomptarget :: amdgcn", "empty.c"},
                                         {"lld", "ELF/slow.s"}};
  const std::string whole = whole_lit_log;
  for (const std::string& log : {whole, whole.substr(whole.find("Expectedly"))}) {
    for (const char* gap : {"\n", "\r\n", "\n2026-03-04T05:06:07.1234567Z ", "\033[0m\n\033[1;31m", "\n> ",
                            "\nBuild and test\tRun tests\t2026-03-04T05:06:07.1234567Z ", "\n[05:06:07]  "}) {
      const std::string kept = replace_all(log, "\n", gap);
      EXPECT_TRUE(is_lit_log(kept));
      EXPECT_EQ(failed_lit_tests(kept), expected) << kept;
    }
  }
}

TEST(LitLog, OfARunThatWasCutShortStillNamesItsFailures) {
  const std::string log =
      "Failing Tests (1):\n    Clang :: a.c\n\nFAIL: MLIR :: IR/b.mlir (1 of 700)\nKilled\n";
  EXPECT_EQ(failed_lit_tests(log), (std::vector<FailedTest>{{"Clang", "a.c"}, {"MLIR", "IR/b.mlir"}}));
}

TEST(LitLog, IsToldFromATestOfLit) {
  EXPECT_TRUE(is_lit_log("FAILED: a.o\nninja: build stopped: subcommand failed.\n"));
  EXPECT_FALSE(is_lit_log("# RUN: lit %S | FileCheck %s\n# CHECK-NEXT: FAIL: suite :: a.txt (1 of 1)\n"));
}

}  // namespace
}  // namespace bisect
