#include <gmock/gmock.h>

#include <csignal>
#include <sstream>

#include "bisect/base/error.h"
#include "bisect/model/names.h"
#include "recipes/judge/classify.h"
#include "recipes/judge/expected_output.h"
#include "recipes/judge/judge.h"
#include "recipes/judge/stack_trace.h"
#include "tests/unit/failures.h"

namespace bisect {
namespace {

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

}  // namespace
}  // namespace bisect
