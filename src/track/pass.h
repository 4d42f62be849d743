// One pass of `bisect track`, and its stages in their order: test the tip, note what the results mean,
// search.
#pragma once

#include "src/store/home.h"
#include "src/store/tracking.h"
#include "src/track/config.h"

namespace bisect {

// What a pass works with. Make it while the suite is locked.
struct Tracking {
  const TrackConfig& config;
  const Home& home;
  Store& store;
  Log& log;
  TrackingStore tracked{store.database()};
  SuiteState state = tracked.state(config.name).value_or(SuiteState{config.name});
  Cost cost;
};

// Held for a pass. A second one waits, and then finds nothing left to do.
FileLock lock_suite(const Home& home, const std::string& suite, Log& log);

// A fetch or a search that fails is thrown only after the rest is done.
void run_pass(Tracking& tracking);

// Which of the tips' toolchains stay: all of the last few, then fewer and fewer.
bool is_worth_keeping(std::int64_t number, std::int64_t latest);

struct TipResult {
  std::string key;       // of the recipe and the build
  std::string obstacle;  // why nothing ran
  std::vector<Outcome> runs;
};

struct TipResults {
  std::map<std::string, TipResult> by_check;
  std::string fingerprint;
  std::optional<Unbuildable> failure;  // if the build for any of the checks failed
};

// A check is run again where its result is news, to tell a change from flakiness. Throws MachineError if the
// machine cannot build.
TipResults test_tip(Tracking& tracking, const Revision& tip);

// Passed, failed or left out, by cell.
std::string pattern_of(const Outcome& outcome, const CheckConfig& check, const CheckState& state);

// Why the cell did not run to its end, or "". A toolchain that cannot read the input has not run the check,
// unless it rejects source that is known to have been accepted.
std::string why_not_run(const Cell& cell, const CheckConfig& check, const CheckState& state);

// Whether the check has run whole at this tip, with this key.
bool is_up_to_date(const CheckState& check, const std::string& tip, const std::string& key);

CheckState& state_of(SuiteState& state, const std::string& check);

// After a force-push, moves what the state rests on to commits that are still on the branch.
void follow_rewritten_branch(SuiteState& state, const Repository& repository, const std::string& tip);

void note_result(Tracking& tracking, const CheckConfig& check, const TipResult& result,
                 const std::string& tip);

void note_checks_that_left(SuiteState& state, const TrackConfig& config);

// For a regression that no pass can close, because its check no longer runs. Throws UsageError for another.
void close_by_hand(SuiteState& state, const TrackConfig& config, std::int64_t id);

Regression& open_regression(SuiteState& state, const std::string& check);

// Returns the series with the tip's value added, if there is a new one.
std::optional<Series> note_metric(Tracking& tracking, const CheckConfig& check, const TipResult& result);

void note_metric_findings(SuiteState& state, const MetricAlarm& alarm, const RecipeRecord& recipe,
                          std::int64_t run);

// The state is saved after each, so a pass that is killed goes on with the rest. One that fails stays due
// and holds up no other; the first such error is returned.
std::string carry_out_searches(Tracking& tracking, const TipResults& tip);

Boundary boundary_of(const FindingRecord& record, std::int64_t run);

// Of the recipe's last finding of that kind, or why there is none.
Boundary boundary_of(const RecipeRecord& recipe, FindingKind kind, std::int64_t run);

Regression& regression_of(SuiteState& state, std::int64_t id);

// These four may add or remove regressions, so references to those do not last.
void split_off_later_cells(SuiteState& state, std::int64_t id, const RunRecord& run, size_t recipe,
                           const std::string& culprit);
void close_hidden_by(SuiteState& state, const Repository& repository, const Regression& fresh,
                     const std::string& cause);
void call_flaky(SuiteState& state, Regression& regression);

// A reland takes the place of the regression that it brings back. `is_gone`: a force-push has closed it
// already.
void note_cause(SuiteState& state, const Repository& repository, Regression& regression,
                const Boundary& cause, bool is_gone);

}  // namespace bisect
