// A failing case whose compilers are behind a switch, and the searches that this allows.
#pragma once

#include "bisect/search/problem.h"
#include "src/explain/failing_case.h"
#include "src/explain/switch.h"
#include "src/store/run_recorder.h"

namespace bisect {

// A run from nothing starts a compiler for every file, though ccache answers. So where it can, a run goes on
// from what the last one left, and the user's build makes only the files that the plans treat differently.
// Such a guess only steers: an answer stands on runs from nothing.
class SwitchedCase {
 public:
  // Unless `used` has recorded it, it runs the test with the bad toolchain for everything. Throws
  // CannotExplain unless that fails.
  SwitchedCase(const FailingCase& failing, RunRecorder& log, const std::shared_ptr<Switch>& used = nullptr);

  // From nothing.
  [[nodiscard]] Outcome run(const SwitchPlan& plan) const;
  [[nodiscard]] Verdict verdict(const SwitchPlan& plan) const { return failing.verdict(run(plan)); }

  [[nodiscard]] Verdict guess(const SwitchPlan& plan) const;
  [[nodiscard]] bool has_guessed() const { return has_unproven_guess_; }

  // For what a search has concluded from its guesses. Throws CannotExplain if a run from nothing disagrees.
  void prove(const std::vector<std::pair<SwitchPlan, Verdict>>& claims) const;

  // Makes the search, and again without guesses unless it has ended in a proof.
  void search(const std::function<void()>& work) const;

  const FailingCase& failing;
  RunRecorder& log;
  std::shared_ptr<Switch> compilers;
  std::vector<CallRecord> calls;  // of that first run

 private:
  [[nodiscard]] Outcome run(const RecipeSpec& spec, const SwitchPlan& plan,
                            std::map<std::string, fs::file_time_type> new_dates) const;
  [[nodiscard]] Verdict go_on(const SwitchPlan& plan) const;
  [[nodiscard]] bool builds_only_what_is_new() const;

  ScratchFolder folder_;
  mutable std::optional<SwitchPlan> last_plan_;
  mutable Verdict last_verdict_ = Verdict::untestable;
  mutable std::optional<bool> may_guess_;
  mutable bool has_unproven_guess_ = false;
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
