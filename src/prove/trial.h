// A claim about some revisions, and the runs that put it to the test.
//
// The sides are tested in turns, so whatever else changes meanwhile, such as the load or a seed that is taken
// from the clock, meets them all alike. A pair is run at least twice, in different seconds.
#pragma once

#include "bisect/search/comparison.h"
#include "recipes/judge/judge.h"
#include "src/prove/sides.h"

namespace bisect {

// A revision that an answer rests on, and how it must behave.
struct Witness {
  Revision revision;
  Verdict verdict = Verdict::good;
};

// That a number differs between two witnesses.
struct MetricClaim {
  std::string name;
  double change = 0;        // from the first to the second; only its sign counts
  double least_effect = 0;  // these two are as in MetricComparer
  double whole_change = 0;
  size_t most_rounds = 0;
};

struct Claim {
  std::vector<Witness> witnesses;  // the first should be next to all the others, which may share its objects
  Criteria criteria;
  std::optional<FailureRates> flaky;  // once the test is known to be
  double time_limit = 0;
  double hang_limit = 0;  // a hang must outlast this too, once
  std::optional<MetricClaim> metric;
};

struct Trial {
  std::vector<SideRuns> sides;  // one for each witness
  Remedies remedies;
  std::optional<Comparison> comparison;  // of the metric, if both sides gave a number
};

enum class Standing { open, holds, fails };

// What the runs so far say of one witness.
Standing standing_of(const SideRuns& side, Verdict expected, const Claim& claim);

// Whether each bad side has failed so much more often than each good one that it cannot be chance. Only a
// flaky test needs this.
bool sides_differ(const Trial& trial, const Claim& claim);

// What runs a test here.
struct TestBench {
  std::function<Outcome(const Supply&, double time_limit)> run;
  bool runs_in_checkout = false;
  double tick = 1;  // of the coarsest clock that a test may seed itself from, in seconds
};

// Builds the sides, and tests them until the claim holds or one of them fails it.
Trial hold_trial(const Claim& claim, Sides& sides, const TestBench& bench);

}  // namespace bisect
