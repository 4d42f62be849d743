// The builders that test the checkout itself: `script` runs the user's build command first, `none` does not.
#pragma once

#include <memory>

#include "bisect/model/builder.h"
#include "builders/common/options.h"

namespace bisect {

std::unique_ptr<Builder> make_script_builder(const BuilderContext& context);
std::unique_ptr<Builder> make_none_builder(const BuilderContext& context);

}  // namespace bisect
