#pragma once

#include <memory>

#include "bisect/model/recipe.h"
#include "recipes/spec.h"

namespace bisect {

std::unique_ptr<Recipe> make_recipe(RecipeSpec spec);

}  // namespace bisect
