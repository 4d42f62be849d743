// libHalide, over an installed LLVM or one from source.
#pragma once

#include <memory>

#include "bisect/model/builder.h"
#include "builders/common/options.h"

namespace bisect {

bool is_halide(const Repository& repository, const Revision& revision);

std::unique_ptr<Builder> make_halide_builder(const BuilderContext& context);

}  // namespace bisect
