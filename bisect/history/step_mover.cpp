#include "bisect/history/step_mover.h"

#include "bisect/base/interrupt.h"
#include "bisect/history/partial_clone.h"

namespace bisect {
namespace {

// A flip would say little of which of them it was, and each brings more files that may conflict in turn.
constexpr size_t most_steps_together = 10;

}  // namespace

std::vector<size_t> StepMover::in_order(const std::set<size_t>& steps) const {
  std::vector<size_t> ordered(steps.begin(), steps.end());
  if (!steps.empty() && *steps.begin() <= base_) std::reverse(ordered.begin(), ordered.end());
  return ordered;
}

std::optional<std::string> StepMover::first_conflict(const std::set<size_t>& steps) const {
  TreeEditor trial = editor();
  for (const size_t step : in_order(steps)) {
    for (const auto& path : paths_[step]) {
      if (has_conflict(move(trial, step, path))) return path;
    }
  }
  return std::nullopt;
}

void StepMover::add_those_in_the_way(std::set<size_t>& steps, const std::string& path) const {
  const bool undoes = *steps.begin() <= base_;
  std::optional<TreeEditor> replay;
  for (size_t step = in_order(steps).back(); (step <= base_) == undoes && steps.size() <= most_steps_together;
       undoes ? ++step : --step) {
    if (!has(paths_[step], path)) continue;
    throw_if_interrupted();
    if (steps.contains(step) && !replay) replay.emplace(repo_, far_tree(step));
    if (steps.contains(step) || !replay) continue;
    TreeEditor trial = *replay;
    if (has_conflict(trial.move(path, far_tree(step), near_tree(step)))) {
      steps.insert(step);
    } else {
      replay = std::move(trial);
    }
  }
}

std::optional<std::set<size_t>> StepMover::with_those_in_the_way(size_t step) const {
  std::set<size_t> steps{step};
  while (const auto path = first_conflict(steps)) {
    // A blobless clone would have to fetch every version of the file, one request each.
    if (PartialClone::serving(repo_) != nullptr) return std::nullopt;
    const size_t before = steps.size();
    add_those_in_the_way(steps, *path);
    if (steps.size() == before || steps.size() > most_steps_together) return std::nullopt;
  }
  return steps;
}

}  // namespace bisect
