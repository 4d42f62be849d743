// From a lit log to recipes.
#pragma once

#include "recipes/lit/lit_log.h"
#include "recipes/load/load.h"

namespace bisect {

// Empty if the source is no log. Throws UsageError for a log in which nothing has failed.
std::vector<FailedTest> failed_tests_named_by(const RecipeSource& source);

struct LoadedTests {
  std::vector<RecipeSpec> recipes;
  std::map<std::string, fs::path> unit_tests;  // program -> its suite's folder, from the top of the tree
  Words notes;                                 // on the tests that are left out
};

// The tests are looked for under `tree`, and get the options of `source`. Throws UsageError if none can run.
LoadedTests load_failed_tests(std::vector<FailedTest> tests, const fs::path& tree, const RecipeSource& source,
                              const InCheckout& in_checkout);

}  // namespace bisect
