// What the result of a search for a cause does to a suite's regressions.
#include "bisect/history/reverts.h"
#include "bisect/history/tree_diff.h"
#include "src/track/pass.h"

namespace bisect {
namespace {

bool relands(const Repository& repository, const Regression& fresh, const Regression& old) {
  if (fresh.cause.revision.empty() || old.is_open || old.is_closed_by_hand || old.check != fresh.check ||
      old.effect)
    return false;
  const Revision cause = repository.commit(fresh.cause.revision);
  const auto paths_of = [&](const Revision& commit) {
    return commit.parents.empty()
               ? Words{}
               : changed_paths(repository.handle(), repository.commit(commit.parents[0]).tree, commit.tree);
  };
  for (const auto& event : old.events) {
    if (!repository.rev_parse(event.revision)) continue;
    const Revision earlier = repository.commit(event.revision);
    // A reland does not always say so, but it does touch the same files under the same title.
    if (reverts_or_relands(cause, earlier) ||
        (cause.subject == earlier.subject && paths_of(cause) == paths_of(earlier)))
      return true;
  }
  return false;
}

}  // namespace

Regression& regression_of(SuiteState& state, std::int64_t id) {
  return *std::ranges::find(state.regressions, id, &Regression::id);
}

// The check passed just before this cause, so what the new failure hides was fixed by then.
void close_hidden_by(SuiteState& state, const Repository& repository, const Regression& fresh,
                     const std::string& cause) {
  const Words parents = cause.empty() ? Words{} : repository.commit(cause).parents;
  for (auto& old : state.regressions) {
    const auto is_covered = [&](const auto& cell) { return fresh.reference.contains(cell.first); };
    if (parents.empty() || old.check != fresh.check || !old.is_open || old.effect ||
        old.last_bad == parents[0] || !repository.rev_parse(old.last_bad) ||
        !repository.is_ancestor(old.last_bad, parents[0]) || !std::ranges::all_of(old.reference, is_covered))
      continue;
    old.close(parents[0], state.updated);
    old.fix_is_due = true;
  }
}

// Cells that still pass at the culprit were broken by a later commit, and get a regression of their own.
void split_off_later_cells(SuiteState& state, std::int64_t id, const RunRecord& run, size_t recipe,
                           const std::string& culprit) {
  Regression later = regression_of(state, id);
  later.reference.clear();
  for (const auto& probe : run.probes) {
    if (probe.recipe != recipe || probe.revision != culprit || culprit == later.first_bad) continue;
    for (const auto& cell : probe.cells) {
      if (cell.verdict == Verdict::good)
        later.reference.insert(regression_of(state, id).reference.extract(cell.name));
    }
  }
  if (later.reference.empty()) return;
  later.good = culprit;
  later.events.clear();
  later.earlier.clear();
  later.id = ++state.last_regression;
  state.regressions.push_back(later);
}

void call_flaky(SuiteState& state, Regression& regression) {
  CheckState& check = state_of(state, regression.check);
  check.health = Health::flaky;
  check.detail = "it both passed and failed on one revision during a search";
  if (regression.events.empty()) {
    std::erase_if(state.regressions, [id = regression.id](auto& one) { return one.id == id; });
  } else {
    regression.cause_is_due = false;
  }
}

void note_cause(SuiteState& state, const Repository& repository, Regression& regression,
                const Boundary& cause, bool is_gone) {
  regression.cause_is_due = false;
  if (is_gone && !regression.events.empty()) return;
  regression.cause = cause;
  const auto old =
      std::find_if(state.regressions.rbegin(), state.regressions.rend(), [&](const Regression& other) {
        return regression.events.empty() && relands(repository, regression, other);
      });
  if (old == state.regressions.rend()) {
    regression.events.push_back(
        {regression.events.empty() ? "opened" : "rewritten", cause.revision, regression.first_bad});
    return;
  }
  Regression reopened = regression;
  reopened.id = old->id;
  reopened.events = old->events;
  reopened.earlier = old->all_episodes();
  reopened.events.push_back({"reopened", cause.revision, regression.first_bad});
  *old = reopened;
  std::erase_if(state.regressions, [id = regression.id](auto& one) { return one.id == id; });
}

}  // namespace bisect
