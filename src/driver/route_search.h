// The loop: the planner picks, the prober or the transplanter does it, the store records it.
#pragma once

#include "bisect/search/planner.h"
#include "src/driver/route_problem.h"

namespace bisect {

// Thrown when the revision that was taken for bad finishes under a longer time limit.
struct OnlySlow : std::exception {};

class RouteSearch {
 public:
  RouteSearch(Bench& bench, const Route& route) : bench_(bench), route_(route), problem_(bench, route) {}

  // The route's last revision must be known to be bad.
  Bracket run();

  // What `run` would do, without building or testing.
  PlanRecord preview();

 private:
  bool overrule(const std::set<size_t>& trusted);
  void gather_evidence();
  void probe(size_t position);
  [[nodiscard]] Plan plan();
  bool has_more_to_build();
  void carry_out(const Transplant& transplant);
  bool check_marks(const Bracket& bracket);
  bool settle(const Bracket& bracket);
  [[nodiscard]] std::string describe(const Action& action) const;

  Bench& bench_;
  const Route& route_;
  RouteProblem problem_;
  Evidence evidence_;
};

}  // namespace bisect
