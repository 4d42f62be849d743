// Which of a project's programs its driver starts is known only once it has run. So whoever finds one missing
// starts again, with that program among those that the recipe names.
#pragma once

#include "src/run/run_context.h"

namespace bisect {

// False if the outcome lacked no program that the recipe does not name already.
bool add_helper(const Outcome& outcome, RecipeSpec& recipe, RunRecorder& recorder);

// For a whole run, which `work` carries out. It is stopped as soon as a helper is missing.
void with_helpers(Request request, Invocation invocation, RunRecorder& recorder,
                  const std::function<void(const Request&, Invocation&)>& work);

}  // namespace bisect
