#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "builders/cmake/header_plan.h"
#include "builders/common/build_errors.h"
#include "builders/llvm/llvm_needs.h"
#include "builders/llvm/llvm_runtimes.h"
#include "builders/ninja/ninja_manifest.h"

namespace bisect {
namespace {

std::string llvm_needs_of(const std::string& command, const std::string& input = "") {
  LlvmTools known = well_known_llvm_tools();
  known.insert({{"mlir-opt", {"mlir", "mlir-opt"}}, {"clang-tidy", {"clang-tools-extra", "clang-tidy"}}});
  const LlvmNeeds needs = work_out_llvm_needs({.commands = {shell_split(command)}, .inputs = {input}}, known);
  std::set<std::string> targets;
  for (const auto& [name, tool] : needs.tools) targets.insert(tool.project + "/" + tool.target);
  Words parts;
  if (needs.offloads) targets.insert("offloads");
  for (const auto& set : {targets, needs.back_ends, needs.runtimes, needs.switches})
    parts.insert(parts.end(), set.begin(), set.end());
  return fmt::format("{}", fmt::join(parts, " "));
}

TEST(LlvmNeeds, ComeFromTheCommandAndItsInput) {
  const std::string host = back_end_of(host_architecture());
  const std::string module = "target triple = \"riscv64-linux\"\n";
  EXPECT_EQ(llvm_needs_of("llc -mtriple=amdgcn a.ll", module), "llvm/llc AMDGPU");
  EXPECT_EQ(llvm_needs_of("/home/x/bin/llc-16 --mtriple nvptx64-nvidia-cuda a.ll"), "llvm/llc NVPTX");
  EXPECT_EQ(llvm_needs_of("timeout 5 llc -march=x86-64 a.ll"), "llvm/llc X86");
  EXPECT_EQ(llvm_needs_of("llc a.ll", module), "llvm/llc RISCV");
  EXPECT_EQ(llvm_needs_of("llc a.ll"), "llvm/llc " + host);
  EXPECT_EQ(llvm_needs_of("llc -mtriple=$T a.ll"), "llvm/llc all");
  EXPECT_EQ(llvm_needs_of("opt -passes=gvn a.ll"), "llvm/opt");
  EXPECT_EQ(llvm_needs_of("opt -passes=gvn a.ll", module), "llvm/opt RISCV");
  EXPECT_EQ(llvm_needs_of("lli a.ll"), "llvm/lli " + host);
  EXPECT_EQ(llvm_needs_of("clang++ --target=arm64-apple-macos -march=armv8-a -fuse-ld=lld a.cc"),
            "clang/clang lld/lld AArch64");
  EXPECT_EQ(llvm_needs_of("clang --cuda-device-only --cuda-gpu-arch=sm_70 a.cu"), "clang/clang NVPTX");
  EXPECT_EQ(llvm_needs_of("ls /opt"), "");
}

TEST(LlvmNeeds, ComeFromObjectsAndArchivesToo) {
  const auto elf = [](char order, const std::string& machine) {
    return std::string("\177ELF\2") + order + std::string(12, '\0') + machine;
  };
  const std::string archive = "!<arch>\na.o/ BC\xC0\xDE mainaarch64-unknown-linux";
  EXPECT_EQ(llvm_needs_of("llvm-objdump -dr a.o", elf(1, {'\xB7', 0})), "llvm/llvm-objdump AArch64");
  EXPECT_EQ(llvm_needs_of("llvm-objdump -d a.o", elf(2, {0, 22})), "llvm/llvm-objdump SystemZ");
  EXPECT_EQ(llvm_needs_of("llvm-objdump -d a.obj", {'d', '\x86', 0}), "llvm/llvm-objdump all");
  EXPECT_EQ(llvm_needs_of("llvm-objdump -h a.o", elf(2, {0, 22})), "llvm/llvm-objdump");
  EXPECT_EQ(llvm_needs_of("llvm-objdump -d made.o"), "llvm/llvm-objdump " + back_end_of(host_architecture()));
  EXPECT_EQ(llvm_needs_of("ld.lld a.a", archive), "lld/lld AArch64");
  EXPECT_EQ(llvm_needs_of("clang --target=avr -fuse-ld=lld a.a", archive), "clang/clang lld/lld AArch64 AVR");
  EXPECT_EQ(llvm_needs_of("llc", R"(module attributes {llvm.target_triple = "amdgcn-amd"})"),
            "llvm/llc AMDGPU");
}

TEST(LlvmNeeds, FollowTheDriverAsFarAsItGoes) {
  const std::string host = back_end_of(host_architecture());
  const std::vector<std::pair<std::string, std::string>> cases{
      {"clang -fsyntax-only a.c", "clang/clang"},
      {"clang -cc1 -triple arm64 -verify a.c", "clang/clang"},
      {"clang -cc1 -triple arm64 -emit-llvm a.c", "clang/clang AArch64"},
      {"clang -cc1 -triple nvptx64 -fcuda-is-device -S a.cu", "clang/clang NVPTX"},
      {"clang --target=avr -c -fuse-ld=lld -fsanitize=address a.c", "clang/clang AVR"},
      {"clang --target=wasm32 a.c", "clang/clang lld/lld WebAssembly"},
      {"clang --target=armv7m-none-eabi a.c", "clang/clang lld/lld ARM"},
      {"clang --target=riscv32-unknown-elf a.c", "clang/clang lld/lld RISCV"},
      {"clang --target=aarch64-linux-android21 a.c", "clang/clang lld/lld AArch64"},
      {"clang --target=arm-linux-gnueabihf a.c", "clang/clang ARM"},
      {"clang-cl /c /clang:--target=arm64 a.c", "clang/clang AArch64"},
      {"clang --target=avr -c a.hipi", "clang/clang lld/lld offloads AMDGPU AVR"},
      {"clang --target=avr -c -fsanitize=cfi a.c", "clang/clang AVR cfi"},
      {"clang --target=avr -fsanitize=fuzzer -coverage -fxray-instrument a.c",
       "clang/clang AVR fuzzer profile ubsan xray"},
      {"mlir-opt --slice-analysis-test a.mlir", "mlir/mlir-opt MLIR_INCLUDE_TESTS"},
      {"mlir-opt --cse my-test.mlir", "mlir/mlir-opt"},
      {"clang --target=avr -c a.hip", "clang/clang lld/lld offloads AMDGPU AVR"},
      {"clang -S --offload-device-only --offload-arch=gfx90a a.hip", "clang/clang AMDGPU"},
      {"clang --target=avr -c --cuda-host-only a.cu", "clang/clang AVR"},
      {"clang --target=avr -c -fgpu-rdc a.cu", "clang/clang offloads AVR NVPTX"},
      {"clang --target=avr -c -fopenmp -fopenmp-targets=nvptx64 -nogpulib a.c",
       "clang/clang offloads AVR NVPTX"},
      {"clang -fsyntax-only -fopenmp --offload-arch=gfx90a a.c",
       fmt::format("clang/clang lld/lld {} openmp on AMDGPU",
                   fmt::join(std::set<std::string>{"AMDGPU", host}, " "))},
      {"clang --driver-mode=dxc -T cs_6_0 -E main a.hlsl",
       "clang/clang clang/hlsl-resource-headers DirectX CLANG_ENABLE_HLSL"},
      {"clang-dxc -spirv a.hlsl", "clang/clang clang/hlsl-resource-headers SPIRV CLANG_ENABLE_HLSL"},
      {"clang --analyze a.c",
       "clang/clang CLANG_ENABLE_ARCMT CLANG_ENABLE_OBJC_REWRITER CLANG_ENABLE_STATIC_ANALYZER"},
      {"clang++ --target=avr -fsanitize=address,null --coverage -stdlib=libc++ a.cc",
       "clang/clang AVR asan libc++ profile ubsan"},
      {"clang-tidy a.c -- -march=native", "clang-tools-extra/clang-tidy CLANG_ENABLE_STATIC_ANALYZER"},
      {"not --crash llc -mtriple=avr a.ll", "llvm/llc llvm/not AVR"},
      {"mlir-opt --convert-gpu-to-nvvm a.mlir", "mlir/mlir-opt"},
      {"mlir-opt -pass-pipeline=builtin.module(test-legalize-patterns) a.mlir",
       "mlir/mlir-opt MLIR_INCLUDE_TESTS"},
      {"mlir-opt --rocdl-attach-target --gpu-module-to-binary a.mlir", "mlir/mlir-opt AMDGPU"},
      {"flang-new -fsyntax-only a.f90", "flang/flang " + host + " fortran modules"}};
  for (const auto& [command, needs] : cases) EXPECT_EQ(llvm_needs_of(command), needs) << command;
  EXPECT_EQ(llvm_needs_of("mlir-opt a.mlir", "%0 = \"test.op\"() : () -> i32"),
            "mlir/mlir-opt MLIR_INCLUDE_TESTS");
}

using Names = std::set<std::string>;

LlvmFiles revision_with(const std::map<std::string, std::string>& files) {
  return [files](const std::string& path) { return files.contains(path) ? files.at(path) : ""; };
}

TEST(LlvmRuntimes, AreProjectsWhereTheRevisionAllowsIt) {
  const auto older = revision_with(
      {{"CMakeLists.txt", R"(set(LLVM_ALL_PROJECTS "clang;compiler-rt;libcxx;libcxxabi;openmp"))"}});
  const auto newer = revision_with(
      {{"CMakeLists.txt",
        R"(set(LLVM_ALL_PROJECTS "clang;openmp") set(LLVM_SUPPORTED_RUNTIMES "libcxx;offload"))"}});
  EXPECT_EQ(plan_runtimes({"asan", "libc++"}, older).projects, (Names{"compiler-rt", "libcxx", "libcxxabi"}));
  EXPECT_EQ(plan_runtimes({"asan"}, older).targets, Names{"asan"});
  EXPECT_EQ(plan_runtimes({"asan", "openmp"}, newer).runtimes, Names{"compiler-rt"});
  EXPECT_EQ(plan_runtimes({"offload", "openmp"}, newer).runtimes, (Names{"offload", "openmp"}));
  EXPECT_TRUE(plan_runtimes({"libc++"}, newer).targets.contains("runtimes"));
}

TEST(LlvmRuntimes, OfAGpuAreBuiltWhereTheRevisionKeepsThem) {
  std::map<std::string, std::string> files{{"CMakeLists.txt", "set(LLVM_ALL_PROJECTS openmp)"}};
  const auto plan = [&](const Names& names) { return plan_runtimes(names, revision_with(files)); };
  EXPECT_EQ(plan({"openmp on NVPTX"}).runtimes, Names{"openmp"});
  files["CMakeLists.txt"] += "set(LLVM_SUPPORTED_RUNTIMES offload)";
  EXPECT_EQ(plan({"openmp on NVPTX"}).runtimes, (Names{"offload", "openmp"}));
  files["../openmp/device/CMakeLists.txt"] = "add_library(ompdevice)";
  EXPECT_EQ(plan({"openmp on NVPTX"}).options,
            (Names{"-DLLVM_INCLUDE_RUNTIMES=ON", "-DLLVM_RUNTIME_TARGETS=nvptx64-nvidia-cuda",
                   "-DRUNTIMES_nvptx64-nvidia-cuda_LLVM_ENABLE_RUNTIMES=openmp"}));
  files["../offload/cmake/caches/Offload.cmake"] =
      "set(LLVM_RUNTIME_TARGETS default;amdgpu-new CACHE STRING)";
  EXPECT_THAT(plan({"offload", "openmp", "openmp on AMDGPU"}).options,
              testing::Contains("-DLLVM_RUNTIME_TARGETS=default;amdgpu-new"));
}

TEST(LlvmRuntimes, FlangsModulesComeFromItsRuntimeOnceFlangNoLongerMakesThem) {
  std::map<std::string, std::string> files{{"CMakeLists.txt", "set(LLVM_SUPPORTED_RUNTIMES flang-rt)"}};
  const RuntimePlan later = plan_runtimes({"fortran modules"}, revision_with(files));
  EXPECT_EQ(later.runtimes, Names{"flang-rt"});
  EXPECT_EQ(later.part_of_runtimes, "flang-rt-mod");
  files["../flang/tools/f18/CMakeLists.txt"] = "add_custom_target(module_files ALL)";
  const RuntimePlan earlier = plan_runtimes({"fortran modules"}, revision_with(files));
  EXPECT_EQ(earlier.targets, Names{"module_files"});
  EXPECT_EQ(earlier.runtimes, Names{});
}

Unbuildable diagnosed(const std::string& output) {
  return diagnose_build({.code = 1,
                         .output = "[1/2] Building CXX object a.o\nFAILED: a.o \nc++ -Werror -c a.cpp\n" +
                                   output + "ninja: build stopped: subcommand failed.\n"},
                        "/w/source");
}

TEST(BuildErrors, ARevisionsErrorIsShownAndLocated) {
  const Unbuildable failure = diagnosed(
      "../../source/lib/a.cpp:3:5: error: 'x' was not declared\n    3 | x(\"No space left on device\");\n");
  EXPECT_EQ(failure.first_error, "lib/a.cpp:3:5: error: 'x' was not declared");
  EXPECT_EQ(failure.error_lines.at("lib/a.cpp"), std::set<size_t>{3});
  EXPECT_TRUE(failure.lasting);
  EXPECT_FALSE(diagnosed("a.cpp:1:10: fatal error: zlib.h: No such file or directory\n").lasting);
  EXPECT_FALSE(diagnosed("/usr/include/odd.h:3:2: error: #error too old\n").lasting);
}

TEST(BuildErrors, ANoticeOfConfigureIsNotTheError) {
  const std::string notices =
      "../configure: line 7: runtest: command not found\n"
      "configure: WARNING:\n*** No manual will be made.\nchecking for perl... perl\n";
  const std::string stop = "make: *** [Makefile:9: all] Error 2\n";
  for (const std::string error :
       {"a.c:1:2: error: no such type", "a.h:6:5: internal compiler error: in fold, at fold.cc:8",
        "*** This target is unknown", "*** stack smashing detected ***: terminated"}) {
    EXPECT_EQ(diagnosed(fmt::format("{}{}\n{}", notices, error, stop)).first_error, error);
  }
  EXPECT_EQ(diagnosed(notices + "*** No host\n*** was given\n").first_error, "*** No host");
  EXPECT_EQ(diagnosed(notices + stop).first_error, trim(stop));
}

TEST(BuildErrors, AFaultOfTheMachineIsNotTheRevisions) {
  for (const std::string output :
       {"", "a.cpp:1:1: fatal error: error writing to /tmp/a.s: No space left on device\n",
        "c++: fatal error: Killed signal terminated program cc1plus\n",
        "clang: error: unable to execute command: Killed\n", "/bin/sh: 1: /usr/bin/c++: not found\n",
        "/bin/sh: line 1: 71 Killed: 9               c++ -c a.cpp\n",
        "dyld[71]: Library not loaded: libz.dylib\n", "make[2]: *** [Makefile:9: a.o] Killed\n",
        "make: *** [Makefile:9: s-match] Error 137\n"}) {
    EXPECT_THROW(diagnosed(output), MachineError) << output;
  }
}

TEST(BuildErrors, WhatTheHostLacksIsNamedWithItsPackage) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"/bin/sh: 1: bison: not found\n", "apt install bison"},
      {"./configure: line 9: m4: command not found\nconfigure: error: no macros\n", "apt install m4"},
      {"make[1]: flex: No such file or directory\nmake[1]: *** [Makefile:3: a.c] Error 127\n",
       "apt install flex"},
      {"a.cpp:1:10: fatal error: 'zlib.h' file not found\n#include \"zlib.h\"\n         ^~~~~~~~\n",
       "zlib1g-dev"},
      {"/usr/bin/ld: cannot find -lzstd: No such file or directory\ncollect2: error: ld returned 1\n",
       "libzstd-dev"},
      {"a.c:1:10: fatal error: Python.h: No such file or directory\n", "python3-dev"},
      {"/usr/bin/ld: cannot find -latomic\n", "libatomic1"},
      {"configure: error: C++ compiler cannot create executables\n", "build-essential"},
      {"CMake Error at a.cmake:2 (message):\n  Host Clang version must be at least 5.0, your version is "
       "4.0.\n",
       "needs Clang 5.0 or later"},
      {"CMake Error at a.cmake:2 (message):\n  Could NOT find ZLIB: Found unsuitable version \"1.2\", but "
       "required is at\n  least \"9.0\" (found libz.so)\n",
       "has ZLIB 1.2, but it needs at least \"9.0\"."},
      {"/bin/sh: 1: RE2C-NOTFOUND: not found\n", "-DRE2C=PATH"},
      {"mold: fatal: library not found: odd\n", "libodd.so"},
      {"ModuleNotFoundError: No module named 'yaml'\n", "python3-yaml"},
      {"CMake Error at a.cmake:2 (message):\n  Could NOT find\n  ZLIB (missing: ZLIB_LIBRARY)\n",
       "zlib1g-dev"},
      {"CMake Error at CMakeLists.txt:1 (x):\n  CMake 3.28 or higher is required.  You are running version "
       "3.25.1\n",
       "cmake>=3.28"}};
  for (const auto& [output, advice] : cases) EXPECT_THAT(diagnosed(output).lacks, testing::HasSubstr(advice));
  for (const std::string header :
       {"\"ours.h\"", "\"ELF/Writer.h\"", "<sys/ustat.h>", "<llvm/ADT/Triple.h>"}) {
    const std::string name = header.substr(1, header.size() - 2);
    EXPECT_EQ(diagnosed("a.c:1:10: fatal error: " + name + ": No such file or directory\n    1 | #include " +
                        header + "\n")
                  .lacks,
              "");
  }
}

TEST(LoaderComplaint, ComesFromOtoolWhereThereIsNoLdd) {
  const ScratchFolder tools(fs::temp_directory_path());
  write_file(tools.path() / "otool", R"(#!/bin/sh
echo "$2:"
for library in @rpath/libLLVM.dylib /usr/lib/libc++.1.dylib /bin/sh "/no brew/libzstd.1.dylib"; do
  printf '\t%s (compatibility version 1.0.0, current version 1.5.6)\n' "$library"
done
)");
  make_executable(tools.path() / "otool");
  const std::string path = environment_variable("PATH");
  setenv("PATH", tools.path().c_str(), 1);
  const std::string complaint = loader_complaint("llc");
  setenv("PATH", path.c_str(), 1);
  EXPECT_EQ(complaint, "/no brew/libzstd.1.dylib => not found");
}

TEST(NinjaManifest, ReadsAndWritesEscapedPaths) {
  const ScratchFolder folder(fs::temp_directory_path());
  write_file(folder.path() / "rules.ninja", "rule CXX_COMPILER__a\n  command = cc $in\n");
  const std::string edge =
      "build a$ b.o | /w/a$:.o: CXX_COMPILER__a x$$.cpp | y.h || gen\n  FLAGS = -DX=$$1\n";
  write_file(folder.path() / "build.ninja",
             "include rules.ninja\n" + edge + "\ntop = /w/\nbuild gen: phony ${top}z\n");
  const NinjaManifest manifest(folder.path());
  const NinjaEdge& found = *manifest.producer("/w/a:.o");
  EXPECT_EQ(found.inputs, Words{"x$.cpp"});
  EXPECT_EQ(found.text(), edge);
  NinjaEdge changed = found;
  changed.bindings.clear();
  EXPECT_EQ(
      manifest.text_with({.edges = {changed}}),
      "include rules.ninja\n\ntop = /w/\nbuild gen: phony ${top}z\n\n" + edge.substr(0, edge.find('\n') + 1));
  EXPECT_EQ(manifest.rule(found.rule).at("command"), "cc $in");
  EXPECT_EQ(manifest.closure({"a b.o"}).at(0)->inputs, Words{"/w/z"});
}

TEST(HeaderPlan, GroupsFoldersThatShareHeaders) {
  const ScratchFolder root(fs::temp_directory_path());
  const auto header = [&](const std::string& name, const std::string& body) {
    write_file(root.path() / name,
               "#ifndef GUARD\n#define GUARD\n" + body + "\nint declaration();\n#endif\n");
    return (root.path() / name).string();
  };
  header("inner.h", "");
  header("debug.h", "inline void f() { LLVM_DEBUG(x); }");
  const std::string ir = header("ir.h", "#include \"inner.h\"");
  const std::string mc = header("mc.h", "#ifdef EARLY\n#endif");
  std::vector<SourceUnit> units;
  for (const auto& [folder, include] : {std::pair{"a", "ir.h"}, {"b", "ir.h"}, {"c", "mc.h"}}) {
    for (int i = 0; i < 8; ++i) {
      const fs::path path = root.path() / folder / fmt::format("{}.cpp", i);
      write_file(path, fmt::format("{}#include \"{}\"\n#include \"debug.h\"\n",
                                   i == 0   ? "#define EARLY\n"
                                   : i == 1 ? "#ifdef _WIN32\n#define _WIDE\n#endif\n"
                                            : "",
                                   include));
      units.push_back({path, {root.path()}, "same flags"});
    }
  }
  HeaderPlan plan;
  plan.cover(units);
  ASSERT_EQ(plan.groups.size(), 2U);
  EXPECT_EQ(plan.groups[0].folders.size(), 2U);
  EXPECT_EQ(plan.groups[0].headers, Words{ir});
  EXPECT_EQ(plan.groups[1].headers, Words{mc});
  EXPECT_EQ(plan.plain_sources, std::set{(root.path() / "c/0.cpp").string()});
}

}  // namespace
}  // namespace bisect
