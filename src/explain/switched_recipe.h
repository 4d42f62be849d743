// For probes whose test builds a whole program.
#pragma once

#include "src/explain/switch.h"

namespace bisect {

// The test with its compilers behind a switch, whose bad toolchain is the one under test. Its outcomes have a
// key of their own, and a proof gets the recipe as it is.
class SwitchedRecipe : public Recipe {
 public:
  // `good` is the fingerprint of the switch's good toolchain, if the plan uses that.
  SwitchedRecipe(std::shared_ptr<const Recipe> whole, std::shared_ptr<Switch> compilers, SwitchPlan plan,
                 std::string good = "")
      : whole_(std::move(whole)),
        compilers_(std::move(compilers)),
        plan_(std::move(plan)),
        good_(std::move(good)) {}

  [[nodiscard]] std::string key() const override;
  [[nodiscard]] Outcome run(const Toolchain& toolchain, const RunConditions& conditions) const override;

  [[nodiscard]] std::string name() const override { return whole_->name(); }
  [[nodiscard]] bool is_current() const override { return whole_->is_current(); }
  [[nodiscard]] bool still_explains(const Outcome& outcome) const override {
    return whole_->still_explains(outcome);
  }
  [[nodiscard]] Needs needs() const override { return whole_->needs(); }
  [[nodiscard]] std::optional<double> time_limit() const override { return whole_->time_limit(); }
  [[nodiscard]] Environment variables() const override { return whole_->variables(); }
  [[nodiscard]] std::string reproducer(const std::string& cell, const Failure& failure) const override {
    return whole_->reproducer(cell, failure);
  }

 private:
  std::shared_ptr<const Recipe> whole_;
  std::shared_ptr<Switch> compilers_;
  SwitchPlan plan_;
  std::string good_;
};

}  // namespace bisect
