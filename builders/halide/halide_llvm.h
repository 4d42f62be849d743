// The LLVM and the Clang that Halide is built with.
#pragma once

#include "builders/common/options.h"
#include "builders/common/release.h"
#include "builders/llvm/llvm_needs.h"

namespace bisect {

// The installed LLVM that suits both ends best. Throws if there is none.
fs::path installed_llvm_for_halide(const BuilderContext& context);

// Throws if this one cannot serve the Halide of the bad end.
void check_llvm_for_halide(const BuilderContext& context, const fs::path& prefix);

// For an LLVM from source.
void add_halides_needs(const BuilderContext& halide, const BuilderContext& llvm, LlvmNeeds& needs);

struct LlvmMajors {
  int oldest = 0;
  int newest = 0;
};

LlvmMajors majors_of_both_ends(const BuilderContext& llvm);

// An installed one that can compile Halide's runtime for all of those.
std::optional<Release> clang_for(LlvmMajors majors);

// Where find_package(LLD) must look; empty if that LLVM has none.
fs::path lld_cmake_folder(const fs::path& llvm_root);

}  // namespace bisect
