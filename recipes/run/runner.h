// Runs a recipe's steps, or its script, with one toolchain.
#pragma once

#include "bisect/model/recipe.h"
#include "recipes/spec.h"

namespace bisect {

// Where a step that has just run left things. They are gone once the call returns.
struct StepFiles {
  fs::path folder;
  fs::path output;
  fs::path errors;  // the same file as `output` under 2>&1
};

struct StepReader {
  // It is called inside the sandbox after each step, so only `text` comes back.
  std::function<void(size_t step, const StepFiles& files, std::string& text)> read;
  std::string text;
};

// Throws MachineError if the machine, and not the toolchain, made a step fail.
Outcome run_recipe(const RecipeSpec& spec, const Toolchain& given, const RunConditions& conditions,
                   StepReader* reader = nullptr);

}  // namespace bisect
