#include <gmock/gmock.h>

#include <csignal>

#include "recipes/judge/judge.h"
#include "tests/unit/failures.h"

namespace bisect {
namespace {

struct Pair {
  std::string a;
  std::string b;
  int status = -SIGABRT;
};

bool is_same(const Pair& pair) {
  const Failure a = classified(pair.a, pair.status).value();
  const Failure b = classified(pair.b, pair.status).value();
  EXPECT_EQ(same_failure(a, b), same_failure(b, a));
  return same_failure(a, b);
}

TEST(Signature, SurvivesWhatChangesBetweenRevisions) {
  const std::vector<Pair> pairs{
      {"LLVM ERROR: Cannot select: 0x55: i64 = FrameIndex<0>\n",
       "LLVM ERROR: Cannot select: t13: i64 = FrameIndex<2>\n"},
      {"LLVM ERROR: Cannot select: t1: i32 = add t2, t3\n",
       "fatal error: error in backend: Cannot select: t7: i32 = add nsw t5, t6\n"},
      {"LLVM ERROR: cannot select: %1:vgpr(s16) = G_TRUNC %2:vgpr(s32)\n",
       "LLVM ERROR: cannot select: %9:sgpr(s16) = G_TRUNC %4:sgpr(s32)\n"},
      {"LLVM ERROR: cannot spill register r12 at offset 48\n",
       "LLVM ERROR: Unable to spill the register r7 at offset 16.\n"},
      {"LLVM ERROR: unsupported vector width\n", "LLVM ERROR: vector width is not supported\n"},
      {"LLVM ERROR: shuffle mask index out of range\n",
       "LLVM ERROR: shuffle mask index is beyond the limit\n"},
      {"LLVM ERROR: too many registers in use\n", "LLVM ERROR: too many live registers in use\n"},
      {glibc_assertion("A.cpp:3", "f", "N < 4 && \"lane out of range\""),
       glibc_assertion("x/A.cpp:90", "g", "Lane < 4 && \"Lane is out of range!\"")},
      {glibc_assertion("A.cpp:3", "f", "N < Size && \"old words\""),
       glibc_assertion("B.cpp:9", "f", "N < Size && \"something else\"")},
      {glibc_assertion("A.cpp:3", "f", "N < Size"),
       "Assertion failed: (N < Size), function f, file A.cpp, line 7.\n"},
      {dump("Sink", {"llvm::A::f", "llvm::B::g"}),
       dump("Sink", {"llvm::SmallVector<int>::back", "llvm::A::f", "llvm::B::g"}), -SIGSEGV},
      {dump("Sink", {"", "", "llvm::C::run"}), dump("Sink", {"llvm::A::f", "llvm::B::g", "llvm::C::run"}),
       -SIGSEGV},
      {"flang-new: error: no luck\n", "flang-22: error: no luck\n", 1},
      {"fatal internal error: CHECK(n > 0) failed at /a/fold.cpp(26)\n",
       "fatal internal error: CHECK(n > 0) failed at /b/fold.cpp(90)\n"},
      {"free(): invalid pointer\n", "corrupted size vs. prev_size\n"},
      {"ld.lld: error: /tmp/x/a-009b57.o: bad version\n", "ld.lld: error: /tmp/y/a-34cfe7.o: bad version\n",
       1},
      {"a.c:1:1: internal compiler error: in tsubst, at cp/pt.c:10\n",
       "a.c:1:1: internal compiler error: in tsubst, at cp/pt.cc:99\n", 1},
      {"a.c:3:1: error: unused variable 'x' [-Werror,-Wunused-variable]\n",
       "a.c:3:5: error: 'x' is never read [-Werror,-Wunused-variable]\n", 1},
      {"Internal Error at /a/Simplify.cpp:3 triggered by user code at : Condition failed: n > 0: no lanes\n",
       "Internal error at /b/Simplify.cpp:9\nCondition failed: n > 0\nError: no lanes\n"},
      {"Internal Error at /a/Simplify.cpp:3 triggered by user code at : Condition failed: n > 0: \nAborted\n",
       "libc++abi: terminating with uncaught exception of type Halide::InternalError: Internal Error at "
       "/a/Simplify.cpp:3 Condition failed: n > 0:\n"},
  };
  for (const auto& pair : pairs) EXPECT_TRUE(is_same(pair)) << pair.a << pair.b;
}

TEST(Signature, TellsBugsApart) {
  const std::string cast = glibc_assertion("Casting.h:5", "llvm::cast",
                                           "isa<X>(V) && \"cast<Ty>() argument of incompatible type!\"");
  const std::vector<Pair> pairs{
      {"LLVM ERROR: Cannot select: t1: i32 = add t2, t3\n",
       "LLVM ERROR: Cannot select: t1: i32 = mul t2, t3\n"},
      {"LLVM ERROR: Cannot select: t1: i32 = add t2, t3\n",
       "LLVM ERROR: Cannot select: t1: v2i8 = add t2, t3\n"},
      {"LLVM ERROR: Cannot select: intrinsic %llvm.a.b\n",
       "LLVM ERROR: Cannot select: intrinsic %llvm.a.c\n"},
      {"LLVM ERROR: unable to legalize instruction: %1:_(s7) = G_ADD\n",
       "LLVM ERROR: cannot select: %1:_(s7) = G_ADD\n"},
      {"LLVM ERROR: cannot lower operation add for this target machine\n",
       "LLVM ERROR: cannot lower operation mul for this target machine\n"},
      {"LLVM ERROR: unsupported operation in kernel body: fence\n",
       "LLVM ERROR: unsupported operation in kernel body: freeze\n"},
      {"LLVM ERROR: ran out of registers\n", "LLVM ERROR: ran out of stack\n"},
      {"fatal internal error: CHECK(n > 0) failed at fold.cpp(26)\n",
       "fatal internal error: CHECK(shape) failed at fold.cpp(90)\n"},
      {"error: loc(\"a.f90\":1:1): Lower/Bridge.cpp:9: not yet implemented: coarray\nLLVM ERROR: aborting\n",
       "error: loc(\"a.f90\":1:1): Lower/Bridge.cpp:9: not yet implemented: team\nLLVM ERROR: aborting\n"},
      {"Undefined symbols for architecture arm64:\n  \"_foo\", referenced from:\n",
       "Undefined symbols for architecture arm64:\n  \"_bar\", referenced from:\n", 1},
      {"make: *** [Makefile:3: bounds] Error 1\n", "make: *** [Makefile:5: sorting] Error 1\n", 2},
      {"error: 'expected-error' diagnostics seen but not expected: \n  File a.c Line 3: unused variable\n",
       "error: 'expected-error' diagnostics seen but not expected: \n  File a.c Line 5: undeclared name\n",
       1},
      {"ld: a.o: in function `main':\na.c:(.text+0x5): undefined reference to `foo'\nclang: error: linker "
       "command failed\n",
       "ld: a.o: in function `main':\na.c:(.text+0x5): undefined reference to `bar'\nclang: error: linker "
       "command failed\n",
       1},
      {"a.c:1:1: internal compiler error: in tsubst, at cp/pt.cc:10\n",
       "a.c:1:1: internal compiler error: in unify, at cp/pt.cc:10\n", 1},
      {"a.c:1:1: internal compiler error: Segmentation fault\n0x1a crash_signal\n0x2b unify(tree_node*)\n",
       "a.c:1:1: internal compiler error: Segmentation fault\n0x1a crash_signal\n0x2c fold(tree_node*)\n", 1},
      {"Internal Error at /a/Simplify.cpp:3 triggered by user code at : Condition failed: n > 0: no lanes\n",
       "Internal Error at /a/Simplify.cpp:4 triggered by user code at : Condition failed: t.bits(): odd "
       "type\n"},
      {"LLVM ERROR: Do not know how to widen the result of this operator!\n",
       "LLVM ERROR: Do not know how to split the result of this operator!\n"},
      {"LLVM ERROR: Do not know how to promote this operator!\n",
       "LLVM ERROR: Do not know how to promote this operator's operand!\n"},
      {"LLVM ERROR: unsupported call to variadic function\n",
       "LLVM ERROR: unsupported indirect call to function\n"},
      {"LLVM ERROR: the stack frame is too large\n", "LLVM ERROR: the stack frame is too small\n"},
      {"*** Bad machine code: Illegal physical register for instruction ***\n",
       "*** Bad machine code: Illegal virtual register for instruction ***\n"},
      {glibc_assertion("A.cpp:3", "f", "c > 2 && \"Invalid operand index\""),
       glibc_assertion("A.cpp:4", "f", "c > 3 && \"Invalid result index\"")},
      {glibc_assertion("A.cpp:3", "f", "N == 2"), glibc_assertion("A.cpp:3", "g", "N == 3")},
      {"Reason one is here\nLLVM ERROR: Broken module found\n",
       "Invalid operand types\nLLVM ERROR: Broken module found\n"},
      {glibc_assertion("A.cpp:3", "f", "false && \"bad lane\""),
       glibc_assertion("A.cpp:4", "f", "false && \"stack is empty\"")},
      {glibc_assertion("A.cpp:3", "f", "N < 4"), glibc_assertion("A.cpp:3", "f", "M != 0")},
      {glibc_assertion("A.cpp:3", "f", "N"), glibc_assertion("B.cpp:3", "g", "N")},
      {cast + dump("Sink", {"llvm::A::f"}), cast + dump("Sink", {"llvm::B::g"})},
      {dump("Machine Code Sinking", {}), dump("Greedy Register Allocator", {}), -SIGSEGV},
      {dump("Sink", {"llvm::A::f", "llvm::C::run"}), dump("Sink", {"llvm::B::g", "llvm::C::run"}), -SIGSEGV},
      {"a.ll:3:1: error: CHECK: expected string not found in input\n; CHECK: add\n",
       "a.ll:4:1: error: CHECK: expected string not found in input\n; CHECK: ret\n", 1},
  };
  for (const auto& pair : pairs) EXPECT_FALSE(is_same(pair)) << pair.a << pair.b;
}

}  // namespace
}  // namespace bisect
