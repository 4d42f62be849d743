// How much time the search may still lose to gambles.
//
// Any action but a probe in the middle of the commits is a gamble: a transplant may tell nothing, and a probe
// that follows the clues may leave nearly all of the range. The search has lost what it has spent, less what
// that has taken off the cost of halving. An action is allowed only if its worst outcome keeps the loss
// within a share of what halving the whole range costs, plus up to one whole build for a gamble that looks
// safe. Plain halving spends that build on the good end. So no clue, however misleading, can cost more than
// that. Only a transplant that has flipped the verdict, a lead, gets more.
#pragma once

#include "bisect/search/halving.h"
#include "bisect/search/problem.h"

namespace bisect {

inline constexpr double share_for_gambles = 0.15;

// Giving up a lead one build short of the answer would be the greater loss, so it may run to this many.
inline constexpr double builds_for_lead = 3;

class Allowance {
 public:
  Allowance(const Problem& problem, const Evidence& evidence, const Halving& halving);

  // `chance_bad` is what the belief gives the position.
  [[nodiscard]] bool allows_probe(size_t position, double seconds, double chance_bad,
                                  bool follows_lead) const;
  [[nodiscard]] bool allows_transplant(double seconds, double chance_to_flip) const;

  // The most that narrowing can still take, unless a lead turns out false.
  [[nodiscard]] double most_seconds() const;

 private:
  const Halving& halving_;
  Span span_;
  double halving_now_;
  double whole_build_;
  std::optional<double> seconds_for_lead_;
  double spare_ = 0;
  double spare_on_these_ends_ = 0;
};

}  // namespace bisect
