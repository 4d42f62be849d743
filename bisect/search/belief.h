// How likely each step is to be the culprit.
//
// Verdicts on real revisions are hard evidence and make the bracket. Transplants are soft: undoing the
// culprit may fail to cure, and undoing an innocent, earlier step that the bug needs (a "mask") cures
// too, every time that it is tried. So the belief is over pairs of culprit and mask, summed over masks.
#pragma once

#include "bisect/search/problem.h"

namespace bisect {

// If the verdicts change more than once, this is the change that is in force at the bad end.
Bracket bracket_of(const Problem& problem, const Evidence& evidence);

// By step; zero outside the bracket, and one in sum.
std::vector<double> belief_of(const Problem& problem, const Evidence& evidence);

// The first step at which the chances have summed to this share.
size_t quantile_of(const std::vector<double>& chances, double share);

// The chance that the culprit flips the verdict the first time that it is moved like this.
double power_of_move(const Problem& problem, size_t base, size_t step, Fit fit);

// A culprit that did not flip the verdict once will hardly do so when it is moved again, unless that move has
// more power.
class FlipHistory {
 public:
  explicit FlipHistory(const Problem& problem) : problem_(problem) {}

  void add(const Experiment& experiment);

  // The chance that moving the step, this completely, flips the verdict if it is the culprit.
  [[nodiscard]] double chance_to_flip(size_t base, size_t step, Fit fit) const;

 private:
  const Problem& problem_;
  std::map<size_t, double> flipped_;  // by step: the greatest power of those moves
  std::map<size_t, double> unchanged_;
};

// The chance that a bug has a mask.
inline constexpr double mask_chance = 0.2;

// In bits.
double entropy(double chance);

}  // namespace bisect
