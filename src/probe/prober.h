// Revision in, verdict out, for one recipe.
//
// It keeps outcomes, not verdicts, and judges them on demand. So when the failure that is sought or the time
// limit changes, everything already seen is judged afresh.
#pragma once

#include <unordered_map>

#include "bisect/model/recipe.h"
#include "bisect/search/repeats.h"
#include "src/probe/probe_runner.h"
#include "src/store/run_recorder.h"

namespace bisect {

struct ProberSettings {
  std::optional<size_t> number;  // of the recipe in the run; without one, nothing is marked or reported
  Profile profile = Profile::none;
  Criteria criteria;
  std::map<std::string, Verdict> imported;
};

class Prober {
 public:
  Prober(std::shared_ptr<const Recipe> recipe, ProbeRunner& runner, RunRecorder& recorder,
         ProberSettings settings);

  // One for altered trees, which are no probes of the run.
  [[nodiscard]] Prober unreported() const {
    return {recipe_, runner_, recorder_, {.profile = settings_.profile, .criteria = criteria()}};
  }

  [[nodiscard]] const Recipe& recipe() const { return *recipe_; }
  [[nodiscard]] ProbeRunner& runner() const { return runner_; }
  [[nodiscard]] const Criteria& criteria() const { return settings_.criteria; }
  [[nodiscard]] const Reference& reference() const { return settings_.criteria.reference; }
  [[nodiscard]] const FailureRates& rates() const { return rates_; }

  // Each of these has all that has been seen judged again.
  void set_reference(Reference reference);
  void accept_as_good(Failure diagnostic);
  void set_rates(const FailureRates& rates);

  // Another process may have added some.
  void read_marks();

  // What this invocation or an earlier one has seen, without building or testing anything.
  const Observation* recall(const Revision& revision);

  // Tests the revision, unless that has been done.
  const Observation& observe(ProbeOrder order);
  [[nodiscard]] const Observation& seen(const Revision& revision) const { return seen_.at(revision.id); }
  [[nodiscard]] bool has_seen(const std::function<bool(const Observation&)>& such) const;

  // Observes, but takes the user's word where there is a mark.
  const Observation& look(const ProbeOrder& order);

  // Looks and announces.
  Verdict probe(const ProbeOrder& order);

  // For a verdict that no search will check: a flaky test is run until it is nearly certain.
  Verdict probe_firmly(const Revision& revision);

  void repeat(const Revision& revision);

  // In place of what a partial build has shown.
  const Observation& observe_whole(const Revision& revision);

  // Counts the runs that a proof has made of the revision. With `as_evidence` they join the search's own.
  void note_trial(const Revision& revision, const SideRuns& side, bool as_evidence);

  // Tells the user and the store, if the verdict is news.
  void announce(const Observation& observation);

  // Forgets all that this recipe has seen.
  void forget(bool builds_too);

  [[nodiscard]] bool wants_another_run(const Observation& observation, Doubt doubt) const;
  [[nodiscard]] Runs runs_of(const Observation& observation, bool with_first = true) const {
    return count_runs(observation, criteria(), with_first);
  }
  [[nodiscard]] Judgement judgement_of(const Observation& observation) const {
    return judge(observation, criteria(), rates_);
  }
  [[nodiscard]] Judgement tested_as(const Observation& observation) const {
    return judge_tests(observation, criteria(), rates_);
  }
  [[nodiscard]] ProbeRecord record_of(const Observation& observation) const;

  // Whether any toolchain has both passed and shown the failure.
  [[nodiscard]] bool is_flaky() const;
  [[nodiscard]] bool seeks_hang() const;
  [[nodiscard]] double typical_test_seconds() const;

  // A timeout that is not the failure sought is most likely a slow run, and is given longer.
  [[nodiscard]] Patience patience_for(Patience wanted) const {
    return seeks_hang() ? wanted : Patience::high;
  }

 private:
  [[nodiscard]] bool holds(const Observation& observation, Patience patience) const;
  Observation& keep(Observation observation);
  void announce_again();

  std::shared_ptr<const Recipe> recipe_;
  ProbeRunner& runner_;
  RunRecorder& recorder_;
  ProberSettings settings_;
  FailureRates rates_{0.3, 0};  // until a search has measured them
  std::unordered_map<std::string, Observation> seen_;
  std::map<std::string, std::pair<Verdict, bool>> announced_;  // and whether it had been tried
  std::map<std::string, Verdict> marks_;
};

}  // namespace bisect
