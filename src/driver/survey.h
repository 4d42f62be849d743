// Reads the commits on a route, once, and turns them into the planner's problem.
#pragma once

#include "bisect/base/function_trace.h"
#include "bisect/history/route.h"
#include "bisect/model/build_graph.h"
#include "bisect/model/outcome.h"
#include "bisect/search/prior.h"
#include "bisect/search/problem.h"

namespace bisect {

struct SurveySources {
  const Repository& repository;
  const BuildGraph* graph = nullptr;  // may be null
  std::optional<Failure> failure;
  FunctionCoverage coverage;
  Words favoured_folders;
  std::vector<Revision> later;  // commits beyond the route, for their reverts
};

struct Survey {
  std::vector<Clues> clues;  // by step
  CostModel costs;
  std::vector<Movable> movable;
  Words files;  // by the numbers that costs and movable use
};

bool is_test_path(const std::string& path);

Survey survey_route(const Route& route, const SurveySources& sources);

}  // namespace bisect
