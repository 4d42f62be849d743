// The libraries that a program compiled by Clang or Flang needs, and how a revision builds them.
//
// Where a revision can build one with the host's compiler, as a project, it does. Otherwise the new Clang
// must compile it, which at -O0 takes much longer. They are static, so that the programs find them.
#pragma once

#include <functional>
#include <set>

#include "bisect/base/files.h"
#include "bisect/base/text.h"

namespace bisect {

struct RuntimePlan {
  std::set<std::string> projects;  // for LLVM_ENABLE_PROJECTS
  std::set<std::string> runtimes;  // for LLVM_ENABLE_RUNTIMES
  std::set<std::string> options;
  std::set<std::string> targets;  // a revision has only some of them

  // Where the revision has this target, it makes all that is needed of the target `runtimes`.
  std::string part_of_runtimes;
};

// A file of the revision by its path from the folder of LLVM's CMakeLists.txt; "" if there is none.
using LlvmFiles = std::function<std::string(const std::string& path)>;

// With the name of a back end, it is OpenMP's runtime on that GPU.
inline constexpr std::string_view device_runtime_prefix = "openmp on ";

// Another name is "libc++", "openmp", "offload", "fortran", "fortran modules", "sanitizer headers", "named
// runtimes" for those of the user's LLVM_ENABLE_RUNTIMES, or a target of compiler-rt such as "asan".
RuntimePlan plan_runtimes(const std::set<std::string>& names, const LlvmFiles& read);

// Whether a file or folder, relative to the build folder, may hold a part of one.
bool is_runtime_path(const fs::path& path);

// The items of `set(NAME ...)`.
Words cmake_list_in(const std::string& code, const std::string& name);

}  // namespace bisect
