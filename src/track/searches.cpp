// Carries out the searches that a suite's state is owed, each as an ordinary run.
#include <fmt/format.h>

#include "bisect/base/error.h"
#include "bisect/model/names.h"
#include "src/run/invocation.h"
#include "src/track/pass.h"

namespace bisect {
namespace {

constexpr double steady_failure_rate = 0.85;

struct Owed {
  std::string good;
  std::string bad;
  FindingKind kind = FindingKind::cause;

  bool operator<(const Owed& other) const {
    return std::tie(good, bad, kind) < std::tie(other.good, other.bad, other.kind);
  }
};

class Searches {
 public:
  Searches(Tracking& tracking, const TipResults& tip)
      : tracking_(tracking), state_(tracking.state), repository_(tracking.config.base.repository) {
    for (const auto& check : tracking.config.checks) {
      if (tip.by_check.at(check.name).obstacle.empty()) runnable_[check.name] = &check;
    }
  }

  std::string run() {
    // Fixes come first, so that a cause can be seen to reland one. Finding a cause may bring more to light.
    for (const FindingKind kind : {FindingKind::fix, FindingKind::cause, FindingKind::fix}) {
      std::set<std::int64_t>& tried = tried_[kind];
      for (auto groups = due(kind, tried); !groups.empty(); groups = due(kind, tried)) {
        for (const auto& group : groups) {
          tried.insert(group.second.begin(), group.second.end());
          const bool is_done = attempt([&] { search_together(group.first, group.second); });
          if (is_done || group.second.size() == 1) continue;
          for (const auto id : group.second) attempt([&] { search_together(group.first, {id}); });
        }
      }
    }
    for (size_t i = 0; i < state_.alarms.size();) {
      const MetricAlarm alarm = state_.alarms[i];
      const bool is_ours = alarm.machine == tracking_.config.machine && runnable_.contains(alarm.check);
      if (is_ours && attempt([&] { search_metric_of(alarm); })) {
        state_.alarms.erase(state_.alarms.begin() + static_cast<std::ptrdiff_t>(i));
        tracking_.tracked.save(state_);
      } else {
        ++i;
      }
    }
    return first_error_;
  }

 private:
  bool attempt(const std::function<void()>& work) try {
    work();
    return true;
  } catch (const Interrupted&) {
    throw;
  } catch (const std::runtime_error& error) {
    if (first_error_.empty())
      first_error_ = fmt::format("a search failed, and the next pass tries it again: {}", error.what());
    return false;
  }

  [[nodiscard]] std::map<Owed, std::vector<std::int64_t>> due(FindingKind kind,
                                                              const std::set<std::int64_t>& tried) const {
    std::map<Owed, std::vector<std::int64_t>> groups;
    for (const auto& regression : state_.regressions) {
      if (!runnable_.contains(regression.check) || tried.contains(regression.id)) continue;
      if (kind == FindingKind::fix && regression.fix_is_due)
        groups[{regression.fixed_at, regression.last_bad, kind}].push_back(regression.id);
      if (kind == FindingKind::cause && regression.cause_is_due)
        groups[{good_for(regression), regression.first_bad, kind}].push_back(regression.id);
    }
    return groups;
  }

  // The alarm may start at a tip that a force-push has dropped.
  void search_metric_of(const MetricAlarm& alarm) {
    const std::string from =
        can_search(alarm.from, alarm.to) ? repository_.merge_base(alarm.from, alarm.to).value_or("") : "";
    if (!can_search(from, alarm.to)) return;
    // The worse end is the bad one, so that a step for the better is reported as a fix.
    const CheckConfig& check = *runnable_.at(alarm.check);
    const auto search_with = [&](bool is_better) {
      return is_better ? search(alarm.to, from, {check.spec}) : search(from, alarm.to, {check.spec});
    };
    RunRecord run = search_with(alarm.seems_better);
    if (const RecipeRecord& recipe = run.summary.recipes.at(0);
        !recipe.findings.empty() && (recipe.effect.value().change > 0) == check.higher_is_better)
      run = search_with(!alarm.seems_better);
    note_metric_findings(state_, alarm, run.summary.recipes.at(0), run.id);
  }

  [[nodiscard]] bool can_search(const std::string& good, const std::string& bad) const {
    return !good.empty() && !bad.empty() && good != bad && repository_.rev_parse(good) &&
           repository_.rev_parse(bad);
  }

  // A check that has never passed is tried on the oldest tip whose toolchain is kept.
  [[nodiscard]] std::string good_for(const Regression& regression) const {
    if (!regression.good.empty() || state_.kept.empty()) return regression.good;
    const auto oldest = tracking_.tracked.tip(state_.name, state_.kept.begin()->first);
    const bool is_on_branch = oldest && repository_.rev_parse(oldest->revision) &&
                              repository_.is_ancestor(oldest->revision, state_.tip);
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
      if (request.build.builder == "llvm" || !request.build.layer.folder.empty() ||
          !request.build.dependencies.empty())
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
      const Regression& regression = regression_of(state_, id);
      RecipeSpec& spec = recipes.emplace_back(runnable_.at(regression.check)->spec);
      spec.metric.clear();
      const auto has_no_say = [&](const CellSpec& cell) { return !regression.reference.contains(cell.name); };
      if (!std::ranges::all_of(spec.cells, has_no_say)) std::erase_if(spec.cells, has_no_say);
    }
    const bool is_gone =
        regression_of(state_, ids[0]).last_bad.empty() && !regression_of(state_, ids[0]).is_open;
    const auto run = can_search(owed.good, owed.bad) && !is_gone
                         ? std::optional(search(owed.good, owed.bad, recipes))
                         : std::nullopt;
    for (size_t i = 0; i < ids.size(); ++i) {
      Regression& regression = regression_of(state_, ids[i]);
      Boundary boundary{.message =
                            owed.kind == FindingKind::fix || is_gone
                                ? "The commits that failed have left the branch."
                            : owed.good == owed.bad && !regression.good.empty()
                                ? "It passed at this commit before the check or the machine changed."
                                : "It has failed since it was first run. Give the check a `good` revision."};
      if (run) boundary = boundary_of(run->summary.recipes.at(i), owed.kind, run->id);
      // A stray failure at a good revision does not make a failure that always shows flaky.
      const bool is_flaky =
          run && run->summary.recipes[i].flaky.value_or(FailureRates{}).when_bad < steady_failure_rate;
      if (is_flaky)
        boundary = {.run = run->id, .message = "The check was flaky on the way, so nobody is named."};
      if (is_flaky && owed.kind == FindingKind::cause) {
        call_flaky(state_, regression);
      } else if (owed.kind == FindingKind::fix) {
        regression.fix = boundary;
        regression.fix_is_due = false;
        for (auto& [cell, failure] : regression.reference)
          failure = {};  // the run has it, and the state stays small
        regression.events.push_back({"fixed", boundary.revision, regression.fixed_at});
      } else {
        if (run) split_off_later_cells(state_, ids[i], *run, i, boundary.revision);
        close_hidden_by(state_, repository_, regression_of(state_, ids[i]), boundary.revision);
        note_cause(state_, repository_, regression_of(state_, ids[i]), boundary, is_gone);
      }
    }
    tracking_.tracked.save(state_);
  }

  Tracking& tracking_;
  SuiteState& state_;
  Repository repository_;
  std::map<FindingKind, std::set<std::int64_t>> tried_;
  std::string first_error_;
  std::map<std::string, const CheckConfig*> runnable_;
};

}  // namespace

Boundary boundary_of(const FindingRecord& record, std::int64_t run) {
  const Revision commit = record.commit.value_or(Revision{});
  std::vector<InnerCommit> inside;
  for (const FindingRecord* found = &record; !found->inside.empty() && found->inside[0].finding.verified;) {
    found = &found->inside.front();
    const PinRecord& pin = found->pin.value();
    const Revision& its = found->commit.value();
    inside.push_back({pin.repository, pin.project_url, its.id, its.subject, its.author});
  }
  return {record.finding.revision,
          commit.subject,
          commit.author,
          record.finding.candidates,
          run,
          record.finding.verified ? "" : record.finding.explanation,
          commit.time,
          inside};
}

Boundary boundary_of(const RecipeRecord& recipe, FindingKind kind, std::int64_t run) {
  const auto found = std::find_if(recipe.findings.rbegin(), recipe.findings.rend(),
                                  [&](auto& one) { return one.finding.kind == kind; });
  if (found != recipe.findings.rend()) return boundary_of(*found, run);
  // The run's own advice is about options that a suite does not have.
  return {.run = run,
          .message = fmt::format(
              "The search found no {}, so the check or the machine may have changed. See: bisect report {}",
              name_of(kind), run)};
}

std::string carry_out_searches(Tracking& tracking, const TipResults& tip) {
  return Searches(tracking, tip).run();
}

}  // namespace bisect
