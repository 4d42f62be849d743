// Carries out the planner's transplants.
#pragma once

#include "bisect/search/problem.h"
#include "src/driver/prober.h"
#include "src/driver/survey.h"
#include "src/driver/workshop.h"

namespace bisect {

class Transplanter {
 public:
  Transplanter(Workshop& workshop, Prober& prober) : workshop_(workshop), prober_(prober) {}

  // Hunks that conflict or do not compile are left out, and their steps are marked as carried in part.
  Experiment run(const Route& route, const Survey& survey, const Transplant& transplant);

  // Whether the change from `bad` to its neighbour `good` can be made at the bad end, whole, and if that is
  // cheap to build, whether it cures.
  void try_at_bad_end(const Revision& bad_end, const Revision& bad, const Revision& good,
                      FindingRecord& finding);

  std::variant<Outcome, Unbuildable> test_tree(Revision base, const std::string& tree);

 private:
  Workshop& workshop_;
  Prober& prober_;
};

}  // namespace bisect
