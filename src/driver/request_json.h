// How requests and recipes are written into the store.
#pragma once

#include "src/driver/request.h"
#include "src/store/json.h"

namespace bisect {

BISECT_STORED(Step, argv, environment, input, output, errors, append, merge_errors, piped, validator, expect,
              device, place)
BISECT_STORED(CellSpec, name, steps, checks_output, expected_output)
BISECT_STORED(RecipeSpec, name, description, setup, cells, script, inputs, executable_inputs, outputs,
              outside_files, inner_commands, metric, run_via, timeout, memory_limit, output_limit)
BISECT_STORED(LayerOption, folder, good, bad, by_date)
BISECT_STORED(BuildOptions, builder, profile, cmake_options, targets, command, launcher, jobs, layer)
BISECT_STORED(Carry, name, patch)
BISECT_STORED(Request, task, repository, good, bad, tip, find, strategy, releases, toolchains, build, recipes,
              companions, on_fleet, timeout, match, any_failure, least_effect, explain, carries, imported,
              folder, environment)

}  // namespace bisect
