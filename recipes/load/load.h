// From what the user typed to a recipe.
#pragma once

#include "recipes/load/inputs.h"

namespace bisect {

// Exactly one of the first three is given.
struct RecipeSource {
  std::string recipe;  // a shipped recipe's name, a folder, a .toml file, or a test with RUN: lines
  Words command;
  std::string script;
  fs::path standard_input;  // for a command that has no other input
  std::string validate;
  bool compares_output = false;
  Settings settings;
  std::string metric;
  std::string run_via;
  Words writable;
  bool must_fail = false;  // as a test with XFAIL: must; passing is then the failure
  fs::path folder;         // where its relative paths start; empty for the current one
};

// Throws UsageError.
RecipeSpec load_recipe(const RecipeSource& source, const InCheckout& in_checkout = nullptr);

// Whether the command would be given `standard_input`.
bool awaits_input(const Words& command);

bool compares_output(const RecipeSpec& spec);

Words library_names();

// The shipped recipes: "NAME/FILE" -> content.
const std::map<std::string, std::string>& library_files();

}  // namespace bisect
