// Runs of the test that are made for clues, and are no evidence.
#pragma once

#include "bisect/base/function_trace.h"
#include "recipes/spec.h"
#include "src/probe/local_runner.h"

namespace bisect {

// Empty where programs cannot be traced.
TracedRun traced_run(LocalRunner& runner, const Revision& revision, double time_limit);

struct OutputDifference {
  std::set<std::string> names;
  std::string pass;  // "" if it is not known
};

// For a recipe of one cell. See output_difference.h.
OutputDifference compare_outputs(LocalRunner& runner, const RecipeSpec& spec, const Revision& good,
                                 const Revision& bad, double time_limit);

}  // namespace bisect
