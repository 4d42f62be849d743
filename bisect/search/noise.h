// The belief when a run can give the wrong answer.
//
// A bad revision fails with some chance p and a good one with some chance q. Neither is known, so the belief
// is over the culprit and a small grid of (p, q), on which (1, 0) has most of the prior. A deterministic test
// therefore costs only a few repeats at the end, and a flaky one is noticed by those same repeats.
#pragma once

#include "bisect/search/problem.h"

namespace bisect {

struct NoisyBelief {
  std::vector<double> steps;  // the chance that each is the culprit
  std::vector<double> bits;   // by position: what one more run there should tell about the culprit
  FailureRates rates;         // their means
};

// `runs` holds positions that can be tested. Transplants are left out: each was run only once.
NoisyBelief noisy_belief(const std::vector<double>& prior, const std::map<size_t, Runs>& runs);

}  // namespace bisect
