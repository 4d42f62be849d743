// Below the commit: the file, the pass, a reproducer, and how the output differs. All of it may throw
// CannotExplain.
#pragma once

#include "src/explain/reproducer.h"
#include "src/probe/local_runner.h"
#include "src/probe/prober.h"

namespace bisect {

class Explainer {
 public:
  Explainer(const RecipeSpec& spec, const Revision& bad, const std::optional<Revision>& good,
            bool good_is_older, Prober& prober, ToolchainSource& toolchains, const RunConditions& conditions,
            RunRecorder& recorder);

  [[nodiscard]] const FailingCase& failing() const { return failing_; }

  // Fills in the files, the pass and the reproducer, and whether the good side fails on that too.
  void find_pass(Explained& explained);

  // Only the last of those, for a compiler that crashes, and the reproducer if the answer is yes.
  void check_exposure(Explained& explained);

  // For a program that the test links and runs, after `find_pass`.
  void check_program(Explained& explained);

  // The recipe's own input, or else a reproducer that crashes, or nothing. It can take an hour, so the result
  // is stored.
  void reduce(Explained& explained);

  // From the good toolchain's output to the bad one's.
  [[nodiscard]] std::string output_diff(const std::optional<ReductionRecord>& reduced) const;

  std::shared_ptr<Switch> used_switch;  // if the prober has run the test through one

 private:
  void take_failure(const RecipeSpec& spec, const Observation& bad);
  void take_metric(const RecipeSpec& spec, const Observation& good, const Observation& bad);
  const SwitchedCase& switched();
  Isolation isolated_units();
  void add_reproducer(const FoundPass& found, Explained& explained);
  ReductionRecord reduction_of(const FailingCase& failing);
  [[nodiscard]] std::vector<fs::path> reducers(const std::string& tool) const;

  std::string recipe_key_;
  bool good_is_older_;
  RunRecorder& recorder_;
  FailingCase failing_;
  std::optional<SwitchedCase> switched_;
  bool compiler_breaks_ = false;
};

}  // namespace bisect
