#pragma once

#include <string>
#include <vector>

namespace bisect {

enum class Verdict { good, bad, other_failure, untestable, unbuildable };

inline bool is_decisive(Verdict verdict) { return verdict == Verdict::good || verdict == Verdict::bad; }

// Of one revision: how often it showed the failure that is sought, and how often it passed.
struct Runs {
  size_t failures = 0;
  size_t passes = 0;
};

// The chance that one run shows the failure.
struct FailureRates {
  double when_bad = 1;
  double when_good = 0;
};

// How a metric differs between two revisions, in its own unit.
struct Effect {
  double before = 0;  // medians
  double after = 0;
  double change = 0;
  double low = 0;  // the change's 95% interval
  double high = 0;
  size_t samples = 0;  // of each
  double p_value = 1;

  [[nodiscard]] Effect reversed() const { return {after, before, -change, -high, -low, samples, p_value}; }
};

enum class FindingKind { cause, fix };

struct Finding {
  FindingKind kind = FindingKind::cause;
  std::string revision;  // the first with the new behaviour; "" when there are several candidates
  std::string previous;  // the last known to have the old behaviour
  std::vector<std::string> candidates;  // oldest first
  bool verified = false;
  double confidence = 0;
  std::string explanation;  // why it is not one verified revision, or what is special about it
};

}  // namespace bisect
