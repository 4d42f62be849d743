// recipe.toml
#pragma once

#include "recipes/spec.h"

namespace bisect {

struct RecipeFile {
  RecipeSpec spec;  // without its inputs
  Words inputs;     // beyond those that the steps name
};

// Throws UsageError, naming the line.
RecipeFile read_recipe_file(const fs::path& path, const Settings& settings);

}  // namespace bisect
