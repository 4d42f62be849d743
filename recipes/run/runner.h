// Runs a recipe's steps, or its script, with one toolchain.
#pragma once

#include "bisect/model/recipe.h"
#include "recipes/spec.h"

namespace bisect {

// Throws MachineError if the machine, and not the toolchain, made a step fail.
Outcome run_recipe(const RecipeSpec& spec, const Toolchain& toolchain, const RunConditions& conditions);

// False if a file outside the recipe that this outcome rests on has been edited since.
bool files_unchanged(const Outcome& outcome);

}  // namespace bisect
