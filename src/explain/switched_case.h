// A failing case whose compilers are behind a switch, and the searches that this allows.
#pragma once

#include "bisect/search/problem.h"
#include "src/explain/failing_case.h"
#include "src/explain/switch.h"

namespace bisect {

class SwitchedCase {
 public:
  // It runs the test once, with the bad toolchain for everything. Throws CannotExplain unless that fails.
  SwitchedCase(const FailingCase& failing, Log& log);

  [[nodiscard]] Outcome run(const SwitchPlan& plan) const;
  [[nodiscard]] Verdict verdict(const SwitchPlan& plan) const { return failing.verdict(run(plan)); }

  const FailingCase& failing;
  Log& log;
  Switch compilers;
  std::vector<CallRecord> calls;  // of that first run
};

// The distinct ones, in the order of their first call.
std::vector<Unit> units_of(const std::vector<CallRecord>& calls);

// For a question whose last position is bad. Unless `starts_good`, even the first may be.
Bracket first_bad(std::vector<double> prior, bool starts_good, const std::function<Verdict(size_t)>& ask);

// The fewest units that must be the bad toolchain's for the failure to show. Throws CannotExplain.
std::set<Unit> isolate(const SwitchedCase& test);

}  // namespace bisect
