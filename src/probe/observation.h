// What has been seen of one revision, and what that amounts to.
#pragma once

#include "bisect/base/text.h"
#include "recipes/judge/judge.h"
#include "src/store/records.h"

namespace bisect {

struct Observation {
  Revision revision;  // with the tree that was built
  Origin origin = Origin::built;
  std::vector<Outcome> runs;
  std::optional<Unbuildable> unbuildable;
  std::string fingerprint;
  std::string toolchain;     // revisions for which it is equal share their first run
  Words carried;             // what had to be added to its tree
  std::string partner;       // as in Built
  std::optional<Mark> mark;  // overrules the rest

  bool is_side = false;          // it was built as for a proof, and so are its repeats
  bool is_from_nothing = false;  // as in Supply, so it cannot be stale
  bool took_shortcuts = true;    // unless it is known not to have
  bool is_memory = false;        // all its runs were made by earlier invocations
  bool is_from_users_build = false;
  bool is_partial = false;
  size_t runs_for_proof = 0;  // they are not among `runs`

  [[nodiscard]] bool was_tried() const { return !runs.empty() || unbuildable; }
};

Runs count_runs(const Observation& observation, const Criteria& criteria, bool with_first = true);

// One that shows the failure, or else one that passes, or else the last. Without any, it has no cells.
const Outcome& telling_run(const Observation& observation, const Criteria& criteria);

// What its runs say, whatever the user has marked. A run that passes or shows the failure outweighs any that
// went wrong in another way. The rates decide for a revision that has done both.
Judgement judge_tests(const Observation& observation, const Criteria& criteria, const FailureRates& rates);

// The same, unless there is a mark.
Judgement judge(const Observation& observation, const Criteria& criteria, const FailureRates& rates);

// The failure that most of the runs show. Empty if none shows one that could be the bug.
Reference commonest_failure(const Observation& observation, Criteria criteria);

// The caller fills in the recipe's number and the profile.
ProbeRecord probe_record(const Observation& observation, const Criteria& criteria, const FailureRates& rates);

}  // namespace bisect
