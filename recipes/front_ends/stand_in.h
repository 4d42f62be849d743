// How a recipe comes to use the toolchain's LLVM in place of a front end's own.
#pragma once

#include "bisect/model/recipe.h"
#include "recipes/spec.h"

namespace bisect {

// The program that the recipe's commands start as a front end, or "".
std::string front_end_in(const RecipeSpec& spec);

// The rest is for a recipe that has a `front_end`.

// The commands that its toolchains must be able to run.
std::vector<Words> commands_for_front_end(const RecipeSpec& spec);

// Such as "rustc 1.95.0".
std::string front_end_release(const RecipeSpec& spec);

// The toolchain gets a program by the front end's name, which lies in the empty folder. With `ir_folder`,
// that is the real front end after all, and the IR of each module that it compiles is left there as text.
Toolchain with_front_end(Toolchain toolchain, const RecipeSpec& spec, const fs::path& folder,
                         const fs::path& ir_folder = {});

inline constexpr std::string_view front_end_word = "--front-end";

// What that program runs. The arguments are the real front end, `ir_folder` and the call's arguments.
int run_front_end_call(const Words& arguments);

}  // namespace bisect
