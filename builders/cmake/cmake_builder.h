// Any CMake project. It builds the programs that the recipe names.
#pragma once

#include <memory>

#include "bisect/model/builder.h"
#include "builders/common/options.h"

namespace bisect {

std::unique_ptr<Builder> make_cmake_builder(const BuilderContext& context);

}  // namespace bisect
