// A recipe that has a metric, as one line for any POSIX shell. The last thing that it prints is the value.
#pragma once

#include "recipes/spec.h"

namespace bisect {

// A script's path is the last word of the line.
std::string measuring_line(RecipeSpec spec);

}  // namespace bisect
