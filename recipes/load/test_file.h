// A test with RUN: lines, as a recipe.
#pragma once

#include "recipes/spec.h"

namespace bisect {

// lit expands the lines if the test lies in a suite, or needs more than the everyday substitutions. Throws
// UsageError.
RecipeSpec read_test_file(const fs::path& path);

}  // namespace bisect
