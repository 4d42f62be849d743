// The loop: the planner picks, the prober or the transplanter does it, the store records it.
#pragma once

#include "bisect/search/planner.h"
#include "src/driver/request.h"
#include "src/driver/transplanter.h"

namespace bisect {

// What a search for one recipe works with.
struct Bench {
  Timeline& timeline;
  Workshop* workshop;  // the timeline again if it is one of commits, else null
  Prober& prober;
  Journal& journal;
  RecipeRecord& record;
  Strategy strategy = Strategy::plan;

  // What installed releases suggest about commits: their hashes, and whether they should be good.
  std::map<std::string, bool> should_be_good;
};

// Thrown when the revision that was taken for bad finishes under a longer time limit.
struct OnlySlow : std::exception {};

class RouteSearch {
 public:
  RouteSearch(Bench& bench, const Route& route);

  // The route's last revision must be known to be bad.
  Bracket run();

  // What `run` would do, without building or testing.
  PlanRecord preview();

 private:
  void gather_evidence();
  void make_problem(bool may_run_tests);
  FunctionCoverage coverage();
  [[nodiscard]] Plan plan();
  bool has_more_to_build();
  void carry_out(const Transplant& transplant);
  void learn_overhead(const Cost& before);
  bool settle(const Bracket& bracket);
  [[nodiscard]] std::string describe(const Action& action) const;

  Bench& bench_;
  const Route& route_;
  Survey survey_;
  Problem problem_;
  Evidence evidence_;
  bool surveyed_with_graph_ = false;
};

}  // namespace bisect
