// Below the commit: the pass, a reduced input, and how the output differs. All of it may throw CannotExplain.
#pragma once

#include "src/explain/failing_case.h"
#include "src/probe/local_runner.h"
#include "src/probe/prober.h"

namespace bisect {

class Explainer {
 public:
  Explainer(const RecipeSpec& spec, const Revision& bad, const std::optional<Revision>& good,
            bool good_is_older, Prober& prober, ToolchainSource& toolchains, const RunConditions& conditions,
            RunRecorder& recorder);

  PassRecord pass();

  // It can take an hour, so the result is stored.
  ReductionRecord reduction();

  // From the good toolchain's output to the bad one's.
  [[nodiscard]] std::string output_diff(const std::optional<ReductionRecord>& reduced) const;

 private:
  [[nodiscard]] std::vector<fs::path> reducers(const std::string& tool) const;

  std::string recipe_key_;
  bool good_is_older_;
  RunRecorder& recorder_;
  FailingCase failing_;
};

}  // namespace bisect
