// Any CMake project that uses LLVM, as the upper layer of a stack.
#pragma once

#include <memory>

#include "bisect/model/builder.h"
#include "builders/common/options.h"

namespace bisect {

std::unique_ptr<Builder> make_cmake_over_llvm_builder(const BuilderContext& context);

}  // namespace bisect
