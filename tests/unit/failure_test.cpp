#include <gmock/gmock.h>

#include <csignal>
#include <sstream>

#include "bisect/base/error.h"
#include "bisect/model/names.h"
#include "recipes/judge/classify.h"
#include "recipes/judge/expected_output.h"
#include "recipes/judge/judge.h"
#include "recipes/judge/stack_trace.h"

namespace bisect {
namespace {

// A negative status is a signal.
std::optional<Failure> classified(const std::string& errors, int status, const std::string& program = "llc",
                                  bool validator = false) {
  return classify_step({.argv = {program}, .validator = validator},
                       {.ending = status < 0 ? Ending::signalled : Ending::exited,
                        .code = std::abs(status),
                        .errors = errors});
}

std::string dump(const std::string& pass, const Words& frames) {
  std::string text =
      "Stack dump:\n0.\tProgram arguments: llc\n1.\tRunning pass 'Function Pass Manager' on module 'a.ll'.\n"
      "2.\tRunning pass '" +
      pass +
      "' on function '@f'\n"
      " #0 0x01 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/lib/libLLVM.so+0x1)\n"
      " #1 0x02 (/lib/x86_64-linux-gnu/libc.so.6+0x3c050)\n";
  for (const auto& frame : frames)
    text += " #2 0x00007f00 " + frame + (frame.empty() ? "" : "(int) ") + "(/lib/libLLVM.so+0x99)\n";
  return text;
}

std::string glibc_assertion(const std::string& place, const std::string& function,
                            const std::string& condition) {
  return "llc: /src/" + place + ": void " + function + "(int): Assertion `" + condition + "' failed.\n";
}

TEST(Summary, SaysHowTheCompilerBehindADriverEnded) {
  const std::string driver = "clang: error: clang frontend command failed ";
  EXPECT_EQ(classified("a.c:3:9: error: cannot yet\n" + driver + "with exit code 139\n", 1, "clang")->summary,
            "SIGSEGV after a.c:3: cannot yet");
  EXPECT_EQ(classified(driver + "due to signal (use -v)\n", 1, "clang")->summary,
            "clang frontend command failed due to signal");
}

TEST(Summary, NamesTheCheckAndNotItsShell) {
  const Step check{.argv = {"bash", "-c", "! grep -q x a.s"}, .validator = true};
  EXPECT_EQ(classify_step(check, {.ending = Ending::exited, .code = 1})->summary,
            "the validator `! grep -q x a.s` exited with 1");
}

TEST(Classify, KnowsEachForm) {
  const std::vector<std::tuple<std::string, int, std::string>> forms{
      {"", -SIGSEGV, "crash"},
      {"Segmentation fault\n", 139, "crash"},
      {"malloc(): corrupted top size\n", -SIGABRT, "crash"},
      {"llc(1,0x1) malloc: *** error for object 0x1: pointer being freed was not allocated\n", -SIGABRT,
       "crash"},
      {"clang: error: clang frontend command failed with exit code 139 (use -v to see invocation)\n", 1,
       "crash"},
      {glibc_assertion("A.cpp:3", "f", "x"), -SIGABRT, "assertion"},
      {"Assertion failed: (x && \"no\"), function f, file A.cpp, line 3.\n", -SIGABRT, "assertion"},
      {"/usr/include/c++/12/optional:477: T& f(): Assertion 'this->_M_is_engaged()' failed.\n", -SIGABRT,
       "assertion"},
      {"Unknown type\nUNREACHABLE executed at /src/A.cpp:3!\n", -SIGABRT, "assertion"},
      {"Internal Error at /src/CodeGen.cpp:3 triggered by user code at :\nCondition failed: x\n", -SIGABRT,
       "assertion"},
      {"Unhandled exception: Error: Can't represent an integer with this many bits\n", -SIGABRT,
       "fatal-error"},
      {"LLVM ERROR: ran out of registers\n", 1, "fatal-error"},
      {"fatal error: error in backend: ran out of registers\n", 70, "fatal-error"},
      {"LLVM ERROR: unable to legalize instruction: %1:_(s7) = G_ADD %2:_, %3:_ (in function: f)\n", 1,
       "fatal-error"},
      {"PHI nodes not grouped at top of basic block!\nLLVM ERROR: Broken function found, compilation "
       "aborted!\n",
       -SIGABRT, "verifier"},
      {"*** Bad machine code: Using an undefined physical register ***\nLLVM ERROR: Found 1 machine code "
       "errors.\n",
       -SIGABRT, "verifier"},
      {"==12==ERROR: AddressSanitizer: heap-use-after-free on address 0x1\n", 1, "sanitizer"},
      {"A.cpp:3:4: runtime error: shift exponent 64 is too large\n", 0, "sanitizer"},
      {"error: <unknown>:0:0: in function f void (): unsupported dynamic alloca\n", 1, "error"},
      {"error: a.c:3:1: in function f void (): unsupported dynamic alloca\n", 1, "error"},
      {"", 3, "error"},
      {"Error: thrown on purpose\n", 1, "error"},
      {"Error: thrown on purpose\n", -SIGSEGV, "crash"},
      {"error: <unknown>:0:0: in function f void (): unsupported call\n", -SIGSEGV, "crash"},
      {"fatal internal error: CHECK(n > 0) failed at flang/lib/Evaluate/fold.cpp(26)\nStack dump:\n", 1,
       "assertion"},
      {"clang: error: unsupported CUDA gpu architecture: sm_90\n", 1, "rejected-input"},
      {"clang: error: invalid arch name 'rv64gc_zfoo', unsupported extension\n", 1, "rejected-input"},
      {"cc1: error: bad value 'znver9' for '-march=' switch\n", 1, "rejected-input"},
      {"vm: unknown flag --jit\n", 2, "rejected-input"},
      {"<stdin>:9:2: error: CHECK-NOT: string occurred!\n br\n ^\n", 1, "wrong-output"},
      {"a.c:1:1: internal compiler error: in fold, at fold-const.c:9\n", 1, "assertion"},
      {"a.c:1:1: internal compiler error: Segmentation fault\n", 1, "crash"},
      {"a.c:1:1: error: bad phi\na.c:1:1: internal compiler error: verify_ssa failed\n", 1, "verifier"},
      {"a.c:1:1: error: expected ';'\na.c:2: confused by earlier errors, bailing out\n", 1, "crash"},
      {"a.c:1:1: error: no matching function for call to 'f'\n  f(1);\n", 1, "rejected-input"},
      {"a.c:1:1: error: expected string literal in 'asm'\n  asm(1);\n", 1, "rejected-input"},
      {"libc++abi: terminating due to uncaught exception of type Halide::CompileError: Error: no bounds\n",
       -SIGABRT, "fatal-error"},
      {"llc: error: llc: a.ll:3:5: error: expected type\n", 1, "rejected-input"},
      {"LLVM ERROR: \"x\" pass is not registered.\n", -SIGABRT, "rejected-input"},
      {"opt: unknown pass name 'foo'\n", 1, "rejected-input"},
      {"llc: Unknown command line argument '-x'.  Try: 'llc --help'\n", 1, "rejected-input"},
      {"'gfx99' is not a recognized processor for this target (ignoring processor)\n", -SIGSEGV,
       "rejected-input"},
      {"a.ll:3:10: error: CHECK: expected string not found in input\n; CHECK: add\n", 1, "wrong-output"},
  };
  for (const auto& [errors, status, kind] : forms)
    EXPECT_EQ(name_of(classified(errors, status).value().kind), kind) << errors;
}

TEST(Classify, TheCompilersProductIsNotAMessage) {
  EXPECT_FALSE(
      classify_step({.argv = {"llc"}}, {.output = ".asciz \"LLVM ERROR: a.c:1:1: runtime error: x\"\n"}));
}

TEST(Classify, TellsRejectedFromWrongOutput) {
  EXPECT_EQ(classified("error: line 9: OpPhi must appear first\n", 1, "spirv-val", true)->kind,
            FailureKind::rejected_output);
  EXPECT_EQ(classified("", 42, "lli", true)->kind, FailureKind::wrong_output);
}

TEST(Classify, AFaultOfTheMachineIsNoOutcome) {
  EXPECT_THROW(classified("", -SIGKILL), MachineError);
  EXPECT_THROW(throw_if_machine_failed("x", {.code = 125, .output = "ninja: No space left on device\n"}),
               MachineError);
  EXPECT_THROW(classified("sh: 1: ptxas: not found\n", 127, "sh"), MachineError);
  for (const char* errors : {"dyld[47]: Library not loaded: libzstd.1.dylib\n",
                             "gcc: fatal error: Killed: 9 signal terminated program cc1\n"})
    EXPECT_THROW(throw_if_machine_failed("x", {.code = 1, .errors = errors}), MachineError) << errors;
  for (const char* errors :
       {"Killed\n", "t.sh: line 3:    47 Killed                  llc a.ll\n",
        "t.sh: line 3:    47 Killed: 9               llc a.ll\n", "make: *** [a.o] Killed: 9\n"})
    EXPECT_THROW(throw_if_a_part_was_killed("x", {.code = 1, .errors = errors}), MachineError) << errors;
}

TEST(Classify, NamesTheProgramThatAShellSaysHasCrashed) {
  for (const std::string words : {"Segmentation fault      ", "Segmentation fault: 11  "})
    EXPECT_EQ(classified("bash: line 1:    47 " + words + "./a.out\n", 139, "bash")->signature.program,
              "a.out");
}

TEST(Classify, AMissingLibraryIsNamedAndIsNotTheBug) {
  const std::vector<std::pair<std::string, std::string>> lacks{
      {"/usr/bin/ld: cannot find /x/libclang_rt.asan-x86_64.a: No such file or directory",
       "libclang_rt.asan"},
      {"ld.lld: error: cannot open crtbeginS.o: No such file or directory", "crtbeginS.o"},
      {"ld.lld: error: unable to find library -lomp", "-lomp"},
      {"ld: file not found: /x/libclang_rt.asan_osx_dynamic.dylib", "asan_osx"},
      {"ld: library 'omp' not found", "omp"},
      {"clang: error: cannot find ROCm device library; provide its path", "ROCm"}};
  for (const auto& [errors, name] : lacks) {
    const Outcome outcome{.cells = {{"", CellStatus::failed, classified(errors, 1)}}};
    EXPECT_TRUE(reference_from(outcome).empty()) << errors;
    EXPECT_THAT(judge(outcome, {}).detail, testing::HasSubstr(name));
  }
}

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

TEST(StackTrace, ReadsDebuggersAndUnsymbolisedDumps) {
  EXPECT_THAT(frames_in("  * frame #0: 0x01 libsystem_kernel.dylib`__pthread_kill + 8\n    frame #3: 0x02 "
                        "llc`llvm::A::f(int) + 20\n"),
              testing::ElementsAre("llvm::A::f"));
  EXPECT_THAT(frames_in("#0  0x01 in raise () from /lib/libc.so.6\n#3  0x02 in (anonymous "
                        "namespace)::A<int>::f (this=0x1) at A.cpp:3\n"),
              testing::ElementsAre("A::f"));
  EXPECT_THAT(frames_in("0  llc 0x01 llvm::sys::PrintStackTrace(int) + 39\n1  llc 0x02\n2  libc.so.6 0x03\n3 "
                        " llc 0x04 llvm::A::f() + 9\n"),
              testing::ElementsAre("llvm::A::f"));
  // With glibc's debug symbols, the cold part of assert goes by the name of its neighbour.
  EXPECT_THAT(
      frames_in("#5 0x01 abort ./stdlib/./stdlib/abort.c:81:7\n"
                "#6 0x02 _nl_load_domain ./intl/./intl/loadmsgcat.c:1177:9\n"
                "#7 0x03 llvm::A::f() A.cpp:0:0\n#8 0x04 call_init ./csu/../csu/libc-start.c:128:20\n"),
      testing::ElementsAre("llvm::A::f"));
  EXPECT_EQ(pass_in("1.\tRunning pass \"function(gvn)\" on module \"a\"\n2.\tRunning pass \"gvn<pre>\" on "
                    "function \"f\"\n"),
            "gvn");
}

TEST(StackTrace, KnowsTheHandlerByItsPlace) {
  for (const std::string handler :
       {"0x1 diagnostics::context::emit(char const*, __va_list_tag (*) [1])\n\t???:0\n0x2 any::name()\n"
        "0x3 another_name(char const*, ...)\n",
        "0x1 any::name()\n0x2 internal_error(char const*, ...)\n0x3 crash_signal(int)\n",
        "#0 0x1 any::name() (/lib/libLLVM.so+0x1)\n#1 0x2 (/lib/libc.so.6+0x3c050)\n",
        "#0 0x1 any::name() (/lib/libLLVM.so+0x1)\n#1 0x2 (linux-vdso.so.1+0x7dc)\n#2 0x3 abort\n"
        "#3 0x4 Fortran::common::die(char const*, ...) (/bin/flang+0x1)\n",
        ""}) {
    EXPECT_THAT(frames_in(handler + "0x7 split_loop(loop*)\n0x8 main\n#9 0x9 (/lib/libc.so.6+0x2724a)\n"
                                    "0xa __libc_start_main\n0xb _start\n"),
                testing::ElementsAre("split_loop", "main"))
        << handler;
  }
}

TEST(ExpectedOutput, IgnoresOnlyBlanksAtTheEnds) {
  const auto difference = [](const std::string& expected, const std::string& actual) {
    std::istringstream stream(actual);
    return compare_output(expected, stream).value_or(Failure{}).signature.detail;
  };
  const std::string blanks(5000, ' ');
  EXPECT_EQ(difference("1\n\n2", "1 \r\n\n2" + blanks + "\n\n"), "");
  EXPECT_EQ(difference("1\n2\n", "1\n2" + blanks + "3\n"), "line 2");
  EXPECT_EQ(difference("1\n2\n", "1\n"), "line 2");
  EXPECT_EQ(difference("1\n", "1\n\n3\n"), "line 3");
}

TEST(ExpectedOutput, ReadsLittleOfALongWrongLine) {
  std::istringstream stream(std::string(1 << 20, '7'));
  EXPECT_TRUE(compare_output("7", stream));
  EXPECT_LT(stream.tellg(), 1 << 14);
}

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
