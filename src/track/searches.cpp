#include "src/track/searches.h"

#include <fmt/format.h>

#include "bisect/base/error.h"
#include "bisect/history/reverts.h"
#include "bisect/history/tree_diff.h"
#include "bisect/model/names.h"
#include "recipes/judge/judge.h"
#include "src/driver/session.h"
#include "src/track/life_cycle.h"
#include "src/track/metric_watch.h"

namespace bisect {
namespace {

struct Owed {
  std::string good;
  std::string bad;
  FindingKind kind = FindingKind::cause;

  auto operator<=>(const Owed&) const = default;
};

class Searches {
 public:
  Searches(Tracking& tracking, const TipResults& tip)
      : tracking_(tracking), state_(tracking.state), repository_(state_.repository) {
    for (const auto& check : tracking.config.checks) {
      if (tip.by_check.at(check.name).obstacle.empty()) runnable_[check.name] = &check;
    }
  }

  void run() {
    // Fixes come first, so that a cause can be seen to reland one.
    for (const FindingKind kind : {FindingKind::fix, FindingKind::cause}) {
      std::map<Owed, std::vector<std::int64_t>> groups;
      for (const auto& regression : state_.regressions) {
        if (!runnable_.contains(regression.check)) continue;
        if (kind == FindingKind::fix && regression.fix_is_due)
          groups[{regression.fixed_at, regression.last_bad, kind}].push_back(regression.id);
        if (kind == FindingKind::cause && regression.cause_is_due)
          groups[{good_for(regression), regression.first_bad, kind}].push_back(regression.id);
      }
      for (const auto& [owed, ids] : groups) search_together(owed, ids);
    }
    for (size_t i = 0; i < state_.alarms.size();) {
      const MetricAlarm alarm = state_.alarms[i];
      if (alarm.machine != tracking_.config.machine || !runnable_.contains(alarm.check)) {
        ++i;
        continue;
      }
      if (can_search(alarm.from, alarm.to)) {
        const RunRecord run = search(alarm.from, alarm.to, {runnable_.at(alarm.check)->spec});
        note_metric_findings(state_, alarm, run.summary.recipes.at(0), run.id);
      }
      state_.alarms.erase(state_.alarms.begin() + static_cast<std::ptrdiff_t>(i));
      save();
    }
  }

 private:
  void save() { TrackingStore(tracking_.store.database()).save(state_); }

  [[nodiscard]] Regression& by_id(std::int64_t id) const {
    return *std::find_if(state_.regressions.begin(), state_.regressions.end(),
                         [&](auto& one) { return one.id == id; });
  }

  [[nodiscard]] bool can_search(const std::string& good, const std::string& bad) const {
    return !good.empty() && !bad.empty() && good != bad && repository_.rev_parse(good) &&
           repository_.rev_parse(bad);
  }

  // A check that has never passed is tried on the oldest tip whose toolchain is kept.
  [[nodiscard]] std::string good_for(const Regression& regression) const {
    if (!regression.good.empty() || state_.kept.empty()) return regression.good;
    const auto oldest =
        TrackingStore(tracking_.store.database()).tip(state_.name, state_.kept.begin()->first);
    const bool is_on_branch = oldest && repository_.rev_parse(oldest->revision) &&
                              repository_.merge_base(oldest->revision, state_.tip) == oldest->revision;
    return is_on_branch ? oldest->revision : "";
  }

  RunRecord search(const std::string& good, const std::string& bad, std::vector<RecipeSpec> recipes) {
    Request request = tracking_.config.base;
    request.task = Task::search;
    request.good = good;
    request.bad = bad;
    request.recipes = std::move(recipes);
    // LLVM is configured for its recipes, and only the suite's own configuration reuses the suite's builds.
    for (const auto& [name, check] : runnable_) {
      if (request.build.builder == "llvm" || !request.build.layer.folder.empty())
        request.companions.push_back(check->spec);
    }
    const std::int64_t id = tracking_.store.open_run(request.key(), request.to_bytes());
    carry_out_run(request, id, {}, tracking_.home, tracking_.store, tracking_.log);
    RunRecord run = tracking_.store.run(id).value();
    tracking_.cost = tracking_.cost + run.summary.cost;
    return run;
  }

  void search_together(const Owed& owed, const std::vector<std::int64_t>& ids) {
    std::vector<RecipeSpec> recipes;
    for (const auto id : ids) {
      const Regression& regression = by_id(id);
      RecipeSpec& spec = recipes.emplace_back(runnable_.at(regression.check)->spec);
      if (regression.effect) continue;
      spec.metric.clear();
      const auto has_no_say = [&](const CellSpec& cell) { return !regression.reference.contains(cell.name); };
      if (!std::all_of(spec.cells.begin(), spec.cells.end(), has_no_say))
        std::erase_if(spec.cells, has_no_say);
    }
    const bool is_gone = by_id(ids[0]).last_bad.empty() && !by_id(ids[0]).is_open;
    const auto run = can_search(owed.good, owed.bad) && !is_gone
                         ? std::optional(search(owed.good, owed.bad, recipes))
                         : std::nullopt;
    for (size_t i = 0; i < ids.size(); ++i) {
      Regression& regression = by_id(ids[i]);
      Boundary boundary{.message =
                            owed.kind == FindingKind::fix || is_gone
                                ? "The commits that failed have left the branch."
                            : owed.good == owed.bad && !regression.good.empty()
                                ? "It passed at this commit before the check or the machine changed."
                                : "It has failed since it was first run. Give the check a `good` revision."};
      if (run) boundary = boundary_of(run->summary.recipes.at(i), owed.kind, run->id);
      if (run && run->summary.recipes[i].flaky) {
        call_flaky(regression, owed.kind);
      } else if (owed.kind == FindingKind::fix) {
        regression.fix = boundary;
        regression.fix_is_due = false;
        for (auto& [cell, failure] : regression.reference) failure = {};  // the run has it, and the state stays small
        regression.events.push_back({"fixed", boundary.revision, regression.fixed_at});
      } else {
        note_cause(regression, boundary, is_gone);
      }
    }
    save();
  }

  void call_flaky(Regression& regression, FindingKind kind) {
    CheckState& check = state_of(state_, regression.check);
    check.health = Health::flaky;
    check.detail = "it both passed and failed on one revision during a search";
    if (kind == FindingKind::fix) {
      regression.is_open = true;
      regression.fix_is_due = false;
    } else if (regression.events.empty()) {
      std::erase_if(state_.regressions, [id = regression.id](auto& one) { return one.id == id; });
    } else {
      regression.cause_is_due = false;
    }
  }

  [[nodiscard]] bool relands(const Regression& fresh, const Regression& old) const {
    if (fresh.cause.revision.empty() || old.is_open || old.check != fresh.check || old.effect) return false;
    const Revision cause = repository_.commit(fresh.cause.revision);
    const auto paths_of = [&](const Revision& commit) {
      return commit.parents.empty() ? Words{}
                                    : changed_paths(repository_.handle(),
                                                    repository_.commit(commit.parents[0]).tree, commit.tree);
    };
    for (const auto& event : old.events) {
      if (!repository_.rev_parse(event.revision)) continue;
      const Revision earlier = repository_.commit(event.revision);
      // A reland does not always say so, but it does touch the same files under the same title.
      if (reverts_or_relands(cause, earlier) ||
          (cause.subject == earlier.subject && paths_of(cause) == paths_of(earlier)))
        return true;
    }
    return false;
  }

  void note_cause(Regression& regression, const Boundary& cause, bool is_gone) {
    regression.cause_is_due = false;
    if (is_gone && !regression.events.empty()) return;
    regression.cause = cause;
    const auto old = std::find_if(
        state_.regressions.rbegin(), state_.regressions.rend(),
        [&](const Regression& other) { return regression.events.empty() && relands(regression, other); });
    if (old == state_.regressions.rend()) {
      regression.events.push_back(
          {regression.events.empty() ? "opened" : "rewritten", cause.revision, regression.first_bad});
      return;
    }
    Regression reopened = regression;
    reopened.id = old->id;
    reopened.events = old->events;
    reopened.events.push_back({"reopened", cause.revision, regression.first_bad});
    *old = reopened;
    std::erase_if(state_.regressions, [id = regression.id](auto& one) { return one.id == id; });
  }

  Tracking& tracking_;
  SuiteState& state_;
  Repository repository_;
  std::map<std::string, const CheckConfig*> runnable_;
};

}  // namespace

Boundary boundary_of(const FindingRecord& record, std::int64_t run) {
  const Revision commit = record.commit.value_or(Revision{});
  return {record.finding.revision,
          commit.subject,
          commit.author,
          record.finding.candidates,
          run,
          record.finding.verified ? "" : record.finding.explanation};
}

Boundary boundary_of(const RecipeRecord& recipe, FindingKind kind, std::int64_t run) {
  for (auto found = recipe.findings.rbegin(); found != recipe.findings.rend(); ++found) {
    if (found->finding.kind == kind) return boundary_of(*found, run);
  }
  return {.run = run,
          .message = recipe.message.empty() ? fmt::format("The search found no {}.", name_of(kind))
                                            : recipe.message};
}

void carry_out_searches(Tracking& tracking, const TipResults& tip) { Searches(tracking, tip).run(); }

}  // namespace bisect
