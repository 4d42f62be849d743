// Asks the user's command for a revision's binaries, from manyclangs or a CI archive, say.
#pragma once

#include <memory>

#include "bisect/model/builder.h"
#include "builders/common/options.h"

namespace bisect {

std::unique_ptr<Builder> make_prebuilt_builder(const BuilderContext& context);

}  // namespace bisect
