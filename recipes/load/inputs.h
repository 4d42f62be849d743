// Copies into a recipe the files that its steps name. Those copies say what to build, are what is reduced,
// and go to a fleet. Whatever else the steps read, they find in the user's folder.
#pragma once

#include <functional>

#include "recipes/spec.h"

namespace bisect {

// True for a relative path that the checkout under test provides. Null unless the checkout is tested.
using InCheckout = std::function<bool(const std::string&)>;

// Relative paths start at `base`. Words that would not work from the scratch folder are rewritten.
// Throws UsageError for an input that is missing.
void gather_inputs(RecipeSpec& spec, const fs::path& base, const Words& declared,
                   const InCheckout& in_checkout);

// For a `git bisect run` script: notes the commands and files that its text names.
void inspect_script(RecipeSpec& spec);

// A text file without what editors add. Throws UsageError for UTF-16.
std::string read_as_typed(const fs::path& path);

// The same, for IR and tests, which may still be in the Markdown fence that they were copied with.
std::string read_test_text(const fs::path& path);

}  // namespace bisect
