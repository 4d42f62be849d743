// A failure held still for a closer look: one cell of a recipe, and the toolchains on both sides of a change.
#pragma once

#include <cmath>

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
  Effect metric;          // if the recipe has one, its exact values on the good side and on the bad

  [[nodiscard]] RunConditions conditions_in(const ScratchFolder& folder) const {
    return {.scratch = folder.path(), .time_limit = time_limit, .libraries = libraries, .is_variant = true};
  }

  [[nodiscard]] Outcome run(const RecipeSpec& variant, const Toolchain& toolchain,
                            StepReader* reader = nullptr) const {
    const ScratchFolder folder(scratch);
    return run_recipe(variant, toolchain, conditions_in(folder), reader);
  }

  // The one that is sought. A metric has none.
  [[nodiscard]] Failure failure() const {
    return criteria.reference.empty() ? Failure{.kind = FailureKind::regression}
                                      : criteria.reference.begin()->second;
  }

  // A metric is good or bad by the side that it is nearer to.
  [[nodiscard]] Verdict verdict(const Outcome& outcome) const {
    if (spec.metric.empty()) return judge(outcome, criteria).verdict;
    const auto value = outcome.metric(spec.metric);
    if (!value) return Verdict::untestable;
    return std::abs(*value - metric.after) < std::abs(*value - metric.before) ? Verdict::bad : Verdict::good;
  }

  [[nodiscard]] Verdict verdict(const RecipeSpec& variant, const Toolchain& toolchain) const {
    return verdict(run(variant, toolchain));
  }
};

// Something that looking below the commit needs is not there. The message says what to do.
struct CannotExplain : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The test that a reducer is given runs bisect again, with this as its first word.
inline constexpr std::string_view reduction_test_word = "--still-fails";

// Tries each of the programs until one gets somewhere. Throws CannotExplain.
ReductionRecord reduce_input(FailingCase failing, const std::vector<fs::path>& reducers, Log& log);

// Whether the candidate fails as the original does, and passes with the good toolchain.
bool run_reduction_test(const fs::path& folder, const fs::path& candidate);

// The name of the program that reduces such a file.
std::string reducer_for(const std::string& input);

}  // namespace bisect
