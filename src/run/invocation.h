// One invocation of `bisect run`, `check` or `resume`, from the request to the stored result.
#pragma once

#include "src/run/run_context.h"

namespace bisect {

// Whatever it throws, the store holds the run as far as it got.
void carry_out_run(const Request& request, std::int64_t run, Invocation invocation, const Home& home,
                   Store& store, Log& console);

}  // namespace bisect
