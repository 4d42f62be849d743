// Altered forms of a recipe, mostly for looking below the commit.
#pragma once

#include "recipes/spec.h"

namespace bisect {

// For a test that expects a crash (`not --crash`): the recipe that takes that crash as the failure.
std::optional<RecipeSpec> with_crashes_unexpected(RecipeSpec changed);

// The recipe with only this cell.
RecipeSpec only_cell(RecipeSpec spec, const std::string& cell);

// The rest take a recipe of one cell.

// The steps that run `opt`, `llc`, Clang or Flang.
std::vector<size_t> steps_with_passes(const RecipeSpec& spec);

// One of those steps gets an option of LLVM's.
RecipeSpec with_llvm_option(RecipeSpec spec, size_t step, const std::string& option);

// The input that a reducer can work on, or "".
std::string reducible_input(const RecipeSpec& spec);

// Clang's driver does not preprocess the source again after each crash.
RecipeSpec without_crash_files(RecipeSpec spec);

// The compilers read `content` in place of the input. Validators keep the original, which has the CHECK
// lines.
RecipeSpec with_input(RecipeSpec spec, const std::string& input, const std::string& content);

// The last step that is not a validator, and the file that it writes; "" for standard output. If it would
// discard that, it no longer does.
std::pair<size_t, std::string> keep_product(RecipeSpec& spec);

}  // namespace bisect
