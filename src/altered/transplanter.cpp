#include "src/altered/transplanter.h"

#include "bisect/history/transplant.h"
#include "bisect/history/tree_diff.h"
#include "bisect/model/file_kinds.h"

namespace bisect {
namespace {

constexpr size_t repairs_tried = 3;

// The answer is already verified by then, so checking the cure must not add much to the wait.
constexpr double share_spent_on_cure = 0.05;
constexpr size_t units_spent_on_cure = 8;

bool share_a_unit(const BuildGraph& graph, const std::string& a, const std::string& b) {
  if (!graph.users.contains(a) || !graph.users.contains(b)) return false;
  const Numbers& first = graph.users.at(a);
  const Numbers& second = graph.users.at(b);
  return std::find_first_of(first.begin(), first.end(), second.begin(), second.end()) != first.end();
}

// Takes back what the errors point to. Returns the files that it changed.
std::set<std::string> repair(TreeEditor& editor, const Unbuildable& failure, const BuildGraph& graph) {
  std::set<std::string> repaired;
  for (const auto& [path, lines] : failure.error_lines) {
    if (editor.drop_hunks(path, lines)) {
      repaired.insert(path);
      continue;
    }
    // The error is in code that was not moved, so it comes from a declaration that was.
    for (const auto& edited : editor.edited_paths()) {
      if (!share_a_unit(graph, edited, path)) continue;
      editor.restore(edited);
      repaired.insert(edited);
    }
  }
  return repaired;
}

bool is_cheap(const BuildGraph& graph, const Words& paths) {
  std::set<std::uint32_t> units;
  for (const auto& path : paths) {
    if (graph.users.contains(path)) units.insert(graph.users.at(path).begin(), graph.users.at(path).end());
  }
  double all = 0;
  double dirty = 0;
  for (std::uint32_t unit = 0; unit < graph.units.size(); ++unit) {
    all += graph.units[unit].seconds;
    dirty += units.contains(unit) ? graph.units[unit].seconds : 0;
  }
  return units.size() <= units_spent_on_cure || dirty <= share_spent_on_cure * all;
}

}  // namespace

Observation Transplanter::test_tree(Revision base, const std::string& tree) {
  base.tree = tree;
  return runner_.run_transplant(base, prober_.patience_for(Patience::normal));
}

Experiment Transplanter::run(const Revision& base, MovesOntoBase& moves, const Transplant& transplant) {
  const bool undoes = transplant.moves.begin()->first <= transplant.base;
  MovesOntoBase::Edits edits = moves.edits_for(transplant);
  TreeEditor& editor = edits.editor;
  Experiment experiment{.base = transplant.base, .steps = edits.fits, .builds = 0};
  std::set<std::string> repaired;
  while (experiment.builds <= repairs_tried && !editor.edited_paths().empty()) {
    ++experiment.builds;
    const Observation result = test_tree(base, moves.tree_of(edits));
    if (!result.unbuildable) {
      const Verdict verdict = prober_.tested_as(result).verdict;
      // A change can come in two steps, so any failure counts on a good base. On a bad one it says too
      // little.
      const bool is_sound =
          repaired.empty() && std::none_of(edits.fits.begin(), edits.fits.end(),
                                           [](auto& step) { return step.second == Fit::partial; });
      const bool fails_otherwise = verdict == Verdict::other_failure && is_sound;
      experiment.alters_failure = fails_otherwise && undoes;
      if (is_decisive(verdict) || (fails_otherwise && !undoes)) {
        experiment.result = (verdict == Verdict::good) == undoes ? Experiment::Result::flipped
                                                                 : Experiment::Result::unchanged;
      }
      break;
    }
    const auto changed = repair(editor, *result.unbuildable, *toolchains_.facts().graph);
    if (changed.empty()) break;
    repaired.insert(changed.begin(), changed.end());
  }

  const Words edited = editor.edited_paths();
  if (edited.empty()) experiment.result = Experiment::Result::unchanged;
  for (auto& [step, fit] : experiment.steps) {
    const Words& paths = edits.paths[step];
    if (std::find_first_of(paths.begin(), paths.end(), repaired.begin(), repaired.end()) != paths.end())
      fit = Fit::partial;
    if (std::find_first_of(paths.begin(), paths.end(), edited.begin(), edited.end()) == paths.end())
      fit = Fit::none;
  }
  return experiment;
}

void Transplanter::try_at_bad_end(const Revision& bad_end, const Revision& bad, const Revision& good,
                                  FindingRecord& finding) {
  git_repository* repo = repository();
  const BuildGraph* graph = toolchains_.facts().graph;
  // Without the commit's tests the tree is the same as that of its lead, whose outcome is stored.
  const auto matters = [&](const std::string& path) {
    return !is_test_path(path) || (graph != nullptr && graph->users.contains(path));
  };
  const auto tree = move_whole_change(repo, bad_end.tree, bad.tree, good.tree, matters);
  finding.moves_cleanly = tree.has_value();
  if (bad.id == bad_end.id || tree == good.tree) finding.cures = true;
  if (!tree || finding.cures || graph == nullptr || prober_.recipe().needs().checkout) return;
  if (!toolchains_.stock(bad_end).has_objects || !is_cheap(*graph, changed_paths(repo, bad_end.tree, *tree)))
    return;
  finding.cures = verdict_on(bad_end, *tree) == Verdict::good;
}

}  // namespace bisect
