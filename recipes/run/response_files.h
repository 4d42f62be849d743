// The options and inputs that a command names only in a file.
#pragma once

#include "bisect/model/recipe.h"
#include "recipes/spec.h"

namespace bisect {

// Adds the words of each `@FILE` and `--config=FILE` to its command, and the first bitcode among them to the
// inputs.
void add_response_files(const RecipeSpec& spec, Needs& needs);

}  // namespace bisect
