// What a recipe of one cell makes with a toolchain, as text that can be compared with another toolchain's.
#pragma once

#include "bisect/model/recipe.h"
#include "recipes/spec.h"

namespace bisect {

// What its last compiler writes and prints. A step that fails before it gives its own output instead.
std::string product_of(RecipeSpec spec, const Toolchain& toolchain, const RunConditions& conditions);

// The code after each pass of its last `opt`, `llc` or Clang; "" if it has none.
std::string code_after_each_pass(RecipeSpec spec, const Toolchain& toolchain,
                                 const RunConditions& conditions);

}  // namespace bisect
