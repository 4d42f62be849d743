// A route as the planner sees it: how suspect each step is, and what each probe costs.
#pragma once

#include "src/driver/bench.h"
#include "src/driver/survey.h"

namespace bisect {

class RouteProblem {
 public:
  // Until `survey` is called, all steps are alike.
  RouteProblem(Bench& bench, const Route& route);

  [[nodiscard]] const Survey& last_survey() const { return survey_; }
  [[nodiscard]] bool needs_survey() const;

  // Reads the commits. `traced` is a bad revision to run once more, for coverage; it may be null.
  void survey(const Revision* traced);

  // With the costs as they have been measured by now.
  Problem& current();

  void note_builds(Evidence& evidence) const;

  // Call after a transplant, with what had been spent before it.
  void learn_overhead(const Cost& before);

 private:
  FunctionCoverage coverage(const Revision& bad);
  void read_commits(const Revision* traced);

  Bench& bench_;
  const Route& route_;
  Survey survey_;
  Problem problem_;
  bool surveyed_ = false;
  bool surveyed_with_graph_ = false;
};

}  // namespace bisect
