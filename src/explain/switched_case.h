// A failing case whose compilers are behind a switch, and the searches that this allows.
#pragma once

#include "bisect/search/problem.h"
#include "src/explain/failing_case.h"
#include "src/explain/switch.h"
#include "src/store/run_recorder.h"

namespace bisect {

class SwitchedCase {
 public:
  // It runs the test once, with the bad toolchain for everything. Throws CannotExplain unless that fails.
  SwitchedCase(const FailingCase& failing, RunRecorder& log);

  [[nodiscard]] Outcome run(const SwitchPlan& plan) const;
  [[nodiscard]] Verdict verdict(const SwitchPlan& plan) const { return failing.verdict(run(plan)); }

  const FailingCase& failing;
  RunRecorder& log;
  Switch compilers;
  std::vector<CallRecord> calls;  // of that first run
};

// The distinct ones, in the order of their first call.
std::vector<Unit> units_of(const std::vector<CallRecord>& calls);

// For a question whose last position is bad. Unless `starts_good`, even the first may be.
Bracket first_bad(std::vector<double> prior, bool starts_good, const std::function<Verdict(size_t)>& ask);

struct Isolation {
  std::set<Unit> bad;  // the failure shows with the bad toolchain for these alone

  // Those of them without which the test passes. The others only have to match, as a linker must read the
  // bitcode of its objects.
  std::set<Unit> at_fault;
};

// The fewest units that must be the bad toolchain's, in a case that has a good one. Throws CannotExplain.
Isolation isolate(const SwitchedCase& test);

}  // namespace bisect
