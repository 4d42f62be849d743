// How a request is written into the store.
#pragma once

#include "src/run/request.h"
#include "src/store/recipe_json.h"

namespace bisect {

BISECT_STORED(LayerOption, folder, good, bad, by_date)
BISECT_STORED(PinPlace, file, name, line, before)
BISECT_STORED(PinEdit, place, name)
BISECT_STORED(Host, commit, places, others)
BISECT_STORED(PinnedBy, project, pins, hosts)
BISECT_STORED(BuildOptions, builder, profile, cmake_options, targets, command, launcher, jobs, layer,
              configure_options, dependencies, pinned_by)
BISECT_STORED(Carry, name, patch)
BISECT_STORED(Request, task, repository, good, bad, tip, find, strategy, releases, toolchains, build, recipes,
              companions, on_fleet, timeout, match, any_failure, least_effect, explain, carries, imported,
              folder, environment, until, confirm_with, build_dir, archive, only_inside, notes)

}  // namespace bisect
