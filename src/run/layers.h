// When both layers of a stack moved between good and bad: which one to search.
#pragma once

#include "src/run/run_context.h"

namespace bisect {

using ContextMaker = std::function<std::unique_ptr<RunContext>(const Request&)>;

// The request with one layer held still, after trying the good end of one with the bad end of the other.
Request with_one_moving_layer(const Request& request, const ContextMaker& make_context,
                              RunRecorder& recorder);

}  // namespace bisect
