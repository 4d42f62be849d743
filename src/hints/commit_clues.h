// Reads the commits on a route and says, of each, how suspect it is and what it costs to build or to move.
#pragma once

#include "bisect/base/function_trace.h"
#include "bisect/history/route.h"
#include "bisect/model/build_graph.h"
#include "bisect/model/recipe.h"
#include "bisect/search/prior.h"
#include "bisect/search/problem.h"

namespace bisect {

struct ClueSources {
  const Repository& repository;
  const BuildGraph* graph = nullptr;  // null where the build is not known, or says nothing about the test
  std::optional<Failure> failure;
  FunctionCoverage coverage;
  Words favoured_folders;
  Words pin_files;
  std::vector<Revision> later;  // commits beyond the route, for their reverts
  Needs reproducer;
  std::set<std::string> names;  // of the instructions and the like that the failure turns on
};

// A file that the build reads.
struct InputFile {
  std::string path;
  bool is_wide = false;  // so many files include it that a move may do better without it
};

// What can be moved of a step.
struct MovableStep {
  Numbers files;
  Fit best_fit = Fit::whole;  // less if it also changes the build's configuration, or files that are gone
};

struct CommitClues {
  std::vector<Clues> clues;  // by step
  std::vector<MovableStep> steps;
  CostModel costs;
  std::vector<Landing> taken_back;
  std::vector<InputFile> files;  // by the numbers that the others use

  // By step: the ways to move it, if nothing should conflict.
  [[nodiscard]] std::vector<Moves> guess_moves() const;
};

CommitClues commit_clues(const Route& route, const ClueSources& sources);

}  // namespace bisect
