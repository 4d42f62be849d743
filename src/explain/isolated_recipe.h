// For the probes of a search whose test builds a whole program.
#pragma once

#include "src/explain/switched_case.h"

namespace bisect {

// Only the files that the failure needs get the toolchain under test. The objects of the others are the good
// toolchain's, and are compiled once for the whole search. That only steers, so its outcomes have a key of
// their own, and a proof gets the recipe as it is.
class IsolatedRecipe : public Recipe {
 public:
  // Finds those files. Throws CannotExplain.
  IsolatedRecipe(std::shared_ptr<const Recipe> whole, FailingCase failing, RunRecorder& log);

  [[nodiscard]] Words files() const;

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
  FailingCase failing_;
  mutable SwitchedCase test_;
  std::set<Unit> isolated_;
};

}  // namespace bisect
