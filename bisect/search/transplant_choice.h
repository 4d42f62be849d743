// Which steps to move together, how much of each, and onto which end of the bracket.
#pragma once

#include "bisect/search/allowance.h"

namespace bisect {

struct TransplantChoice {
  Transplant transplant;
  double bits = 0;
  double seconds = 0;
};

// The one that tells most for its time, among those that are allowed.
std::optional<TransplantChoice> choose_transplant(const Problem& problem, const Evidence& evidence,
                                                  const std::vector<double>& belief,
                                                  const Allowance& allowance);

}  // namespace bisect
