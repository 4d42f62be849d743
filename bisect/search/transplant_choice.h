// Which steps to move together, how much of each, and onto which end of the bracket.
#pragma once

#include "bisect/search/allowance.h"

namespace bisect {

struct TransplantChoice {
  Transplant transplant;
  double bits_at_best = 0;
  double trust = 1;  // it falls as transplants disappoint
  double seconds = 0;

  [[nodiscard]] double bits() const { return bits_at_best * trust; }
  [[nodiscard]] bool beats(const std::optional<TransplantChoice>& other) const {
    return !other || bits() / seconds > other->bits() / other->seconds;
  }
};

// The one that tells most for its time, among those that are allowed.
std::optional<TransplantChoice> choose_transplant(const Problem& problem, const Evidence& evidence,
                                                  const std::vector<double>& belief,
                                                  const Allowance& allowance);

}  // namespace bisect
