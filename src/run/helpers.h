// Which of a project's programs its driver starts is known only once it has run. So a run that finds one
// missing starts again with that program among those that its recipe names.
#pragma once

#include "src/run/run_context.h"

namespace bisect {

// `run` must make its context from `invocation`.
void with_helpers(Request request, Invocation& invocation, RunRecorder& recorder,
                  const std::function<void(const Request&)>& run);

}  // namespace bisect
