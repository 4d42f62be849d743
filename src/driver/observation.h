// What has been seen of one revision, and what that amounts to.
#pragma once

#include "recipes/judge/judge.h"
#include "src/store/records.h"

namespace bisect {

struct Observation {
  Revision revision;  // with the tree that was built
  std::optional<Outcome> outcome;
  std::optional<Unbuildable> unbuildable;
  std::string origin;
  std::string toolchain;         // revisions for which it is equal share `outcome`
  std::vector<Outcome> repeats;  // this revision's own
  Words carried;                 // what had to be added to its tree
  std::string partner;           // the other layer's commit, if that had to follow this one
  std::optional<Mark> mark;      // overrules the rest

  [[nodiscard]] bool was_tried() const { return outcome || unbuildable; }
};

// Of the repeats, and of the first run if that is asked for.
Runs count_runs(const Observation& observation, const Criteria& criteria, bool with_first = true);

double log_odds_of_bad(const Runs& runs, const FailureRates& rates);

// The rates decide for a revision that has both passed and failed.
Judgement judge(const Observation& observation, const Criteria& criteria, const FailureRates& rates);

// Without the fields that depend on the run.
ProbeRecord probe_record(const Observation& observation, const Criteria& criteria, const FailureRates& rates);

}  // namespace bisect
