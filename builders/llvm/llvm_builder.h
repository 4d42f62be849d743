// LLVM and its projects: only the tools and back ends that the recipe needs.
#pragma once

#include <memory>

#include "bisect/model/builder.h"
#include "builders/common/options.h"

namespace bisect {

std::unique_ptr<Builder> make_llvm_builder(const BuilderContext& context);

}  // namespace bisect
