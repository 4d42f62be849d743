// How a recipe is written into the store.
#pragma once

#include "recipes/judge/judge.h"
#include "recipes/spec.h"
#include "src/store/json.h"

namespace bisect {

BISECT_STORED(Step, argv, environment, input, output, errors, append, merge_errors, piped, validator, expect,
              device, place, folder)
BISECT_STORED(Criteria, reference, pattern, any_failure, good_diagnostic)
BISECT_STORED(LitTest, name, is_in_suite, lines, steps)
BISECT_STORED(CellSpec, name, steps, checks_output, expected_output, compares_output, lacks_good_end)
BISECT_STORED(RecipeSpec, name, description, setup, cells, script, inputs, executable_inputs, outputs,
              outside_files, inner_commands, metric, run_via, timeout, memory_limit, output_limit, folder,
              files_opened, test, unnamed_inputs, writable, front_end)

}  // namespace bisect
