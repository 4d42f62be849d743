// A failure held still for a closer look: one cell of a recipe, and the toolchains on both sides of a change.
#pragma once

#include "bisect/base/log.h"
#include "recipes/judge/judge.h"
#include "recipes/run/runner.h"
#include "src/store/records.h"

namespace bisect {

struct FailingCase {
  RecipeSpec spec;
  Criteria criteria;
  Toolchain bad;
  std::optional<Toolchain> good;
  double time_limit = 0;
  double usual_seconds = 0;  // what one run takes
  std::string scratch;
  std::string libraries;  // as in RunConditions

  [[nodiscard]] RunConditions conditions_in(const ScratchFolder& folder) const {
    return {.scratch = folder.path(), .time_limit = time_limit, .libraries = libraries, .is_variant = true};
  }

  [[nodiscard]] Outcome run(const RecipeSpec& variant, const Toolchain& toolchain,
                            StepReader* reader = nullptr) const {
    const ScratchFolder folder(scratch);
    return run_recipe(variant, toolchain, conditions_in(folder), reader);
  }

  [[nodiscard]] Verdict verdict(const RecipeSpec& variant, const Toolchain& toolchain) const {
    return judge(run(variant, toolchain), criteria).verdict;
  }
};

// Something that looking below the commit needs is not there. The message says what to do.
struct CannotExplain : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The first pass invocation that brings the failure about. Throws CannotExplain.
PassRecord find_pass(const FailingCase& failing, Log& log);

// The test that a reducer is given runs bisect again, with this as its first word.
inline constexpr std::string_view reduction_test_word = "--still-fails";

// Tries each of the programs until one gets somewhere. Throws CannotExplain.
ReductionRecord reduce_input(FailingCase failing, const std::vector<fs::path>& reducers, Log& log);

// Whether the candidate fails as the original does, and passes with the good toolchain.
bool run_reduction_test(const fs::path& folder, const fs::path& candidate);

// The name of the program that reduces such a file.
std::string reducer_for(const std::string& input);

}  // namespace bisect
