// Which parts of LLVM a recipe needs.
#pragma once

#include <array>
#include <set>
#include <string>

#include "builders/llvm/llvm_tools.h"

namespace bisect {

struct LlvmNeeds {
  LlvmTools tools;
  std::set<std::string> back_ends;  // folders of lib/Target, or "all"
  std::set<std::string> runtimes;   // see llvm_runtimes.h
  std::set<std::string> switches;   // those of `optional_parts` that are wanted
  std::string unknown_triple;       // one that no back end serves
  bool plugins = false;
  bool offloads = false;                   // a driver packs a device's code together with the host's
  bool links = false;                      // a driver links a program with its libraries
  std::set<std::string> library_projects;  // a project on top links some of their libraries

  // The values of LLVM_ENABLE_PROJECTS that the tools take.
  [[nodiscard]] std::set<std::string> projects() const;
};

// CMake's options for what few commands need, each with its project.
inline constexpr std::array<std::pair<const char*, const char*>, 5> optional_parts{
    {{"CLANG_ENABLE_STATIC_ANALYZER", "clang"},
     {"CLANG_ENABLE_ARCMT", "clang"},
     {"CLANG_ENABLE_OBJC_REWRITER", "clang"},
     {"CLANG_ENABLE_HLSL", "clang"},
     {"MLIR_INCLUDE_TESTS", "mlir"}}};

// "NVPTX" for "nvptx64-nvidia-cuda"; "" if it is not known.
std::string back_end_of(const std::string& triple);

// `back_end_folders` lets a downstream back end be found by its name.
LlvmNeeds work_out_llvm_needs(const Needs& needs, const LlvmTools& known, const Words& back_end_folders = {});

}  // namespace bisect
