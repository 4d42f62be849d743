// A recipe's [parameters], [choices] and [matrix], with what the user has set.
#pragma once

#include "recipes/load/toml_file.h"
#include "recipes/spec.h"

namespace bisect {

using Parameters = std::vector<std::pair<std::string, std::string>>;

struct RecipeParameters {
  Parameters fixed;
  std::vector<Parameters> matrix;  // one for each cell
};

RecipeParameters read_parameters(const TomlFile& file, const Settings& settings);

}  // namespace bisect
