// What a search has learnt of one route, so that the planner can be replayed on it without building anything.
//
// It is for tuning the planner (docs/performance.md). Its format follows the code, and is not kept stable.
#pragma once

#include "bisect/base/files.h"
#include "bisect/base/text.h"
#include "bisect/search/prior.h"
#include "bisect/search/problem.h"

namespace bisect {

struct Recording {
  Words commits;  // by step
  std::vector<Clues> clues;
  Problem problem;
  std::map<size_t, Verdict> verdicts;
  std::vector<Experiment> experiments;

  static Recording load(const fs::path& file);
  void save(const fs::path& file) const;
};

}  // namespace bisect
