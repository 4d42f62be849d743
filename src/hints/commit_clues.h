// Reads the commits on a route and says, of each, how suspect it is and what it costs to build or to move.
#pragma once

#include "bisect/base/function_trace.h"
#include "bisect/history/route.h"
#include "bisect/model/build_graph.h"
#include "bisect/model/outcome.h"
#include "bisect/search/prior.h"
#include "bisect/search/problem.h"

namespace bisect {

struct ClueSources {
  const Repository& repository;
  const BuildGraph* graph = nullptr;  // null where the build is not known, or says nothing about the test
  std::optional<Failure> failure;
  FunctionCoverage coverage;
  Words favoured_folders;
  std::vector<Revision> later;  // commits beyond the route, for their reverts
};

struct CommitClues {
  std::vector<Clues> clues;  // by step
  CostModel costs;
  std::vector<Movable> movable;
  Words files;  // by the numbers that costs and movable use
};

bool is_test_path(const std::string& path);
bool is_prose(const std::string& path);

CommitClues commit_clues(const Route& route, const ClueSources& sources);

}  // namespace bisect
