// A mistyped input would fail alike at every revision, and that would show only after a build.
#pragma once

#include "recipes/load/inputs.h"

namespace bisect {

// By its name.
bool is_compiler_input(const std::string& name);

// Throws UsageError for an input that neither exists nor can have been made by an earlier step.
void refuse_missing_input(const RecipeSpec& spec, const fs::path& base, const InCheckout& in_checkout);

}  // namespace bisect
