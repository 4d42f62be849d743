// Builds and tests in this process. Every outcome that is evidence is stored before the next step.
#pragma once

#include "bisect/model/recipe.h"
#include "src/probe/probe_runner.h"
#include "src/store/run_recorder.h"

namespace bisect {

class LocalRunner : public ProbeRunner {
 public:
  // Of `places` only the folders count. A `time_limit` overrides the recipe's.
  LocalRunner(std::shared_ptr<const Recipe> recipe, ToolchainSource& toolchains, Sides& sides,
              RunRecorder& recorder, RunConditions places, std::optional<double> time_limit);

  [[nodiscard]] ToolchainSource& toolchains() const { return toolchains_; }
  [[nodiscard]] const Sides& sides() const { return sides_; }

  // For running a variant of the recipe. Its `scratch` is where to make an empty folder.
  [[nodiscard]] const RunConditions& conditions() const { return conditions_; }

  // It hears of each outcome, new or remembered.
  std::function<void(const Outcome&)> on_outcome;

  // Each toolchain that this runner has built is also handed to these, while it is at hand.
  std::vector<LocalRunner*> others;

  double tick = TestBench().tick;

  std::optional<Observation> recall(const Revision& revision, Patience patience) override;
  Observation run(const ProbeOrder& order) override;
  Trial hold(const Claim& claim) override;
  void save_last_run(const Observation& seen) override;
  void forget(bool builds_too) override;
  [[nodiscard]] bool is_here() const override { return true; }

  // For a tree that no commit has.
  Observation run_transplant(const Revision& altered, Patience patience);

  Outcome run_recipe_on(const Supply& supply, double time_limit, const Environment& environment = {},
                        bool is_for_proof = false);

 private:
  [[nodiscard]] std::string toolchain_key(const std::string& fingerprint, const Revision& revision,
                                          bool is_side) const;
  const Outcome& learn(const Outcome& outcome);
  bool load_runs(Observation& seen, Patience patience);
  void add_run(Observation& seen, Outcome outcome, const ProbeOrder& order);
  void add_runs(Observation& seen, const Supply& supply, ProbeOrder order);
  std::optional<Observation> recall_tree(const Revision& revision, Patience patience);
  Observation run_tree(const ProbeOrder& order, bool is_transplant);
  std::optional<Observation> with_carries(
      const Revision& revision, const std::function<std::optional<Observation>(const Revision&)>& look);

  std::shared_ptr<const Recipe> recipe_;
  ToolchainSource& toolchains_;
  Sides& sides_;
  RunRecorder& recorder_;
  RunConditions conditions_;
  bool needs_checkout_;
};

}  // namespace bisect
