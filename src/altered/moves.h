// The ways in which each step can be moved onto one base, and the tree that a transplant makes of them.
#pragma once

#include "bisect/history/step_mover.h"
#include "src/altered/private_headers.h"
#include "src/hints/commit_clues.h"

namespace bisect {

class MovesOntoBase {
 public:
  MovesOntoBase(git_repository* repo, const Route& route, const CommitClues& clues, const BuildGraph& graph,
                size_t base);

  [[nodiscard]] size_t base() const { return base_; }

  // It merges, but compiles nothing.
  Moves fit(size_t step);

  struct Edits {
    TreeEditor editor;
    std::map<size_t, Fit> fits;      // by step, with those that go along
    std::map<size_t, Words> paths;   // by step: the files in which it changed something
    std::set<std::string> in_place;  // the other edited files are headers that only their readers get
  };

  [[nodiscard]] Edits edits_for(const Transplant& transplant) const;
  std::string tree_of(const Edits& edits);

 private:
  std::optional<double> seconds_for_readers(const Numbers& headers, const TreeEditor& editor);

  const CommitClues& clues_;
  const BuildGraph& graph_;
  size_t base_;
  StepMover mover_;
  PrivateHeaders private_headers_{graph_};
};

}  // namespace bisect
