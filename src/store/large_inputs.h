// A request is copied, hashed and stored many times in a run. So a large input is kept once, in a file that
// is named by its content, and the request has a short note in its place.
#pragma once

#include "recipes/spec.h"
#include "src/store/home.h"

namespace bisect {

void set_large_inputs_aside(RecipeSpec& spec, const Home& home);

// The recipe as it is run. Throws MachineError if an input has gone.
RecipeSpec with_large_inputs(RecipeSpec spec, const Home& home);

// Of the input itself, also where it has been set aside.
std::uintmax_t input_size(const std::string& content);

}  // namespace bisect
