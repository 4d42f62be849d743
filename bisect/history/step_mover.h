// Moves the steps of a route onto one of its revisions: it undoes those before that base, and applies those
// after.
//
// Later clean-ups rewrite a commit's lines, and what then still applies of it says little. So a step is moved
// together with the steps between it and the base that stand on it. They are found by starting a file as it
// was beyond the step, and replaying its history toward the base: each step that no longer applies must go
// too.
#pragma once

#include "bisect/history/route.h"
#include "bisect/history/transplant.h"

namespace bisect {

class StepMover {
 public:
  // `paths` gives, by step, the files that are to be moved with it.
  StepMover(git_repository* repo, const Route& route, size_t base, std::vector<Words> paths)
      : repo_(repo), route_(route), base_(base), paths_(std::move(paths)) {}

  [[nodiscard]] TreeEditor editor() const { return {repo_, route_.revisions[base_].tree}; }
  [[nodiscard]] const Words& paths_of(size_t step) const { return paths_[step]; }

  // The order in which they must be moved: that nearest to the base comes first.
  [[nodiscard]] std::vector<size_t> in_order(const std::set<size_t>& steps) const;

  TreeEditor::Merge move(TreeEditor& editor, size_t step, const std::string& path) const {
    return editor.move(path, near_tree(step), far_tree(step));
  }

  // The step and those that stand on it, which together move without a conflict. Nothing if that takes too
  // many.
  [[nodiscard]] std::optional<std::set<size_t>> with_those_in_the_way(size_t step) const;

 private:
  [[nodiscard]] const std::string& near_tree(size_t step) const {
    return route_.revisions[step <= base_ ? step : step - 1].tree;
  }
  [[nodiscard]] const std::string& far_tree(size_t step) const {
    return route_.revisions[step <= base_ ? step - 1 : step].tree;
  }
  [[nodiscard]] std::optional<std::string> first_conflict(const std::set<size_t>& steps) const;
  void add_those_in_the_way(std::set<size_t>& steps, const std::string& path) const;

  git_repository* repo_;
  const Route& route_;
  size_t base_;
  std::vector<Words> paths_;
};

}  // namespace bisect
