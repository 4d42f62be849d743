// Which steps to move together, and onto which end of the bracket.
#pragma once

#include "bisect/search/problem.h"

namespace bisect {

struct TransplantChoice {
  Transplant transplant;
  double bits = 0;
  double seconds = 0;
};

std::optional<TransplantChoice> choose_transplant(const Problem& problem, const Evidence& evidence,
                                                  const std::vector<double>& belief);

}  // namespace bisect
