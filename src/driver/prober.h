// Revision in, verdict out, for one recipe on one timeline.
//
// It keeps outcomes, not verdicts, and judges them on demand. So when the failure that is sought or the
// time limit changes, everything already seen is judged afresh.
#pragma once

#include <unordered_map>

#include "bisect/model/recipe.h"
#include "src/driver/journal.h"
#include "src/driver/observation.h"
#include "src/driver/time_limits.h"
#include "src/driver/timeline.h"
#include "src/store/errands.h"

namespace bisect {

// Thrown on a fleet in place of building or testing; see errand.h.
struct NeedsProbes : std::exception {
  explicit NeedsProbes(Revision first) : revisions{std::move(first)} {}
  std::vector<Revision> revisions;
};

struct ProberSettings {
  size_t index = 0;  // of the recipe in the run
  fs::path scratch;
  std::optional<double> time_limit;
  Criteria criteria;
  std::map<std::string, Verdict> imported;
  std::optional<std::multimap<std::string, ErrandResult>> from_fleet;  // by revision
};

class Prober {
 public:
  Prober(std::shared_ptr<const Recipe> recipe, Timeline& timeline, Journal& journal, ProberSettings settings);

  [[nodiscard]] const Recipe& recipe() const { return *recipe_; }
  [[nodiscard]] const fs::path& scratch() const { return settings_.scratch; }
  [[nodiscard]] TimeLimits& limits() { return limits_; }
  [[nodiscard]] const Criteria& criteria() const { return settings_.criteria; }
  [[nodiscard]] const Reference& reference() const { return settings_.criteria.reference; }
  [[nodiscard]] bool is_on_fleet() const { return settings_.from_fleet.has_value(); }
  [[nodiscard]] bool seeks_hang() const;
  [[nodiscard]] double typical_test_seconds() const;

  // Each toolchain that this prober has built is also handed to these.
  void share_builds_with(std::vector<Prober*> others) { others_ = std::move(others); }

  // Tests the revision, unless that has been done. Call `announce` once its verdict can be given.
  const Observation& observe(const Revision& revision, Patience patience = Patience::normal);
  void announce(const Observation& observation);

  // Both of those, but it takes the user's word where there is a mark.
  Verdict probe(const Revision& revision, Patience patience = Patience::normal);

  // Another process may have added some.
  void read_marks();

  // Runs it once more.
  const Observation& repeat(const Revision& revision);

  // Runs it once more, in place of all its earlier runs.
  const Observation& retest(const Revision& revision);

  // Runs it once more, and keeps nothing.
  Outcome run_again(const Revision& revision);

  // For a verdict that no search will check: with a flaky test, it is run until the verdict is nearly
  // certain.
  Verdict probe_firmly(const Revision& revision);

  // Of the repeats, and of the first run if that is asked for.
  [[nodiscard]] Runs runs_of(const Observation& observation, bool with_first = true) const {
    return count_runs(observation, criteria(), with_first);
  }

  // Whether any toolchain has both passed and shown the failure.
  [[nodiscard]] bool is_flaky() const;

  // They decide the verdict of a revision that has done both.
  void set_rates(const FailureRates& rates);

  // What this run or an earlier one has seen, without building or testing anything.
  const Observation* recall(const Revision& revision);

  void set_reference(Reference reference);
  [[nodiscard]] Judgement judgement_of(const Observation& observation) const {
    return judge(observation, criteria(), rates_);
  }
  [[nodiscard]] ProbeRecord record_of(const Observation& observation) const;

  // For toolchains that are no revision's: the outcome is stored, but is not one of the run's probes.
  Outcome test(const Toolchain& toolchain, const Revision& revision, Patience patience = Patience::normal);
  [[nodiscard]] std::optional<Outcome> stored_outcome(const std::string& fingerprint,
                                                      const Revision& revision, Patience patience) const;

  // Runs the recipe once more for its side effects.
  void run_unrecorded(const Toolchain& toolchain, const Environment& environment, double time_limit);

 private:
  [[nodiscard]] std::string toolchain_key(const std::string& fingerprint, const Revision& revision) const;
  [[nodiscard]] bool holds(const Observation& observation, Patience patience) const;
  std::optional<Observation> from_store(const Revision& revision, Patience patience);
  std::optional<Observation> from_fleet(const Revision& revision, Patience patience);
  Observation build_and_test(const Revision& revision, Patience patience);

  // Only `may_work` builds or tests. A revision that cannot be tested is tried again with what the user
  // carries.
  std::optional<Observation> look_at(const Revision& revision, Patience patience, bool may_work);
  const Observation& keep(Observation observation);
  Observation with_repeats(Observation observation) const;
  void announce_again();
  Outcome run(const Toolchain& toolchain, const Environment& environment, double time_limit);

  std::shared_ptr<const Recipe> recipe_;
  Timeline& timeline_;
  Journal& journal_;
  ProberSettings settings_;
  bool needs_checkout_;
  TimeLimits limits_;
  FailureRates rates_{0.3, 0};  // until a search has measured them
  std::vector<Prober*> others_;
  std::unordered_map<std::string, Observation> seen_;
  std::map<std::string, std::pair<Verdict, bool>> announced_;  // and whether it had been tried
  std::map<std::string, Verdict> marks_;
};

}  // namespace bisect
