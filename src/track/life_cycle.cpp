// What a tip's results mean for the checks and their regressions. It only notes which searches are due.
#include <fmt/format.h>

#include <ctime>

#include "bisect/base/error.h"
#include "recipes/judge/judge.h"
#include "src/track/pass.h"

namespace bisect {
namespace {

void stop_watching(CheckState& state, const std::string& reason) {
  state.health = Health::unwatched;
  state.detail = reason;
  state.tested_with.clear();
  state.value.reset();
  if (state.cells.empty()) state.cells[""] = {};
  for (auto& [name, cell] : state.cells) cell.reason = reason;
}

void note_cells(CheckState& state, const CheckConfig& check, const Outcome& outcome, const std::string& tip,
                std::int64_t time) {
  for (auto& [name, cell] : state.cells) cell.reason = "it has left the recipe's matrix";
  for (const auto& cell : outcome.cells) {
    CellWatch& watch = state.cells[cell.name];
    watch.reason = why_not_run(cell, check, state);
    if (watch.reason.empty() && !cell.failure && !state.metric.empty() &&
        !cell.metrics.contains(state.metric))
      watch.reason = "it gave no " + state.metric;
    if (!watch.reason.empty()) continue;
    watch.last_ran = tip;
    watch.last_ran_time = time;
  }
  // The nameless cell stood for the whole check while its matrix was not known.
  if (!outcome.cells.at(0).name.empty()) state.cells.erase("");
  const auto idle = std::ranges::find_if(state.cells, [](auto& cell) { return !cell.second.reason.empty(); });
  state.health = idle == state.cells.end() ? Health::passing : Health::unwatched;
  state.detail =
      idle == state.cells.end() ? "" : (idle->first.empty() ? "" : idle->first + ": ") + idle->second.reason;
}

// A finished bisection's recipe brings its failure and its cause along.
void adopt_run(Tracking& tracking, const CheckConfig& check) {
  const RunRecord record = tracking.store.run(check.run).value();
  const RunSummary& run = record.summary;
  const auto specs = Request::from_bytes(tracking.store.request_of(check.run)).recipes;
  for (size_t i = 0; i < run.recipes.size(); ++i) {
    const RecipeRecord& recipe = run.recipes[i];
    const bool is_it = specs.at(i).inputs == check.spec.inputs &&
                       specs[i].cells.size() == check.spec.cells.size() &&
                       (specs[i].cells.empty() ||
                        steps_text(specs[i].cells[0].steps) == steps_text(check.spec.cells[0].steps));
    if (!is_it || !recipe.failure || !Repository(tracking.config.base.repository).rev_parse(run.bad))
      continue;
    Regression& regression = open_regression(tracking.state, check.name);
    regression.summary = recipe.failure->summary;
    regression.first_bad = regression.last_bad = run.bad;
    regression.opened_time = record.started;
    regression.cause = boundary_of(recipe, FindingKind::cause, check.run);
    regression.effect = recipe.effect;
    regression.machine = recipe.effect ? tracking.config.machine : "";
    regression.reference = recipe.reference;
    regression.events = {{"opened", regression.cause.revision, run.bad}};
    if (recipe.effect)
      tracking.state.alarms.push_back({check.name, regression.machine, run.bad, tracking.state.tip});
  }
}

// Returns the failures that no open regression accounts for.
Reference follow_open_regressions(SuiteState& suite, const CheckConfig& check, const Outcome& outcome,
                                  const std::string& tip) {
  Reference fresh;
  for (const auto& cell : outcome.cells) {
    if (cell.failure && why_not_run(cell, check, state_of(suite, check.name)).empty())
      fresh.emplace(cell.name, *cell.failure);
  }
  for (auto& regression : suite.regressions) {
    if (regression.check != check.name || !regression.is_open || regression.effect) continue;
    const auto has_say = [&](const Cell& cell) { return regression.reference.contains(cell.name); };
    if (std::ranges::none_of(outcome.cells, has_say)) continue;
    const Verdict verdict = judge(outcome, {regression.reference}).verdict;
    // After a force-push, the cause is looked for from the first tip that shows the failure again.
    if (verdict == Verdict::bad && std::exchange(regression.last_bad, tip).empty()) {
      regression.first_bad = tip;
      regression.cause_is_due = true;
    }
    if (verdict == Verdict::good) {
      regression.close(tip, suite.updated);
      regression.fix_is_due = true;
    }
    std::erase_if(fresh, [&](const auto& cell) {
      return regression.reference.contains(cell.first) &&
             same_failure(regression.reference.at(cell.first), cell.second);
    });
  }
  return fresh;
}

// Cells are one regression if they fail alike, and last passed at the same tip.
void open_regressions(SuiteState& suite, const CheckState& check, const Reference& fresh,
                      const std::string& given_good) {
  const size_t first = suite.regressions.size();
  for (const auto& cell : fresh) {
    const CellWatch& watch = check.cells.at(cell.first);
    std::string good = cell.second.needs_device ? watch.last_pass : watch.last_partial_pass;
    if (good.empty()) good = given_good;
    const auto alike =
        std::find_if(suite.regressions.begin() + static_cast<std::ptrdiff_t>(first), suite.regressions.end(),
                     [&](const Regression& one) {
                       return one.good == good && same_failure(one.reference.begin()->second, cell.second);
                     });
    Regression& regression = alike == suite.regressions.end() ? open_regression(suite, check.name) : *alike;
    regression.summary = regression.reference.insert(cell).first->second.summary;
    regression.good = good;
    regression.first_bad = regression.last_bad = suite.tip;
    regression.cause_is_due = true;
  }
}

}  // namespace

Regression& open_regression(SuiteState& state, const std::string& check) {
  return state.regressions.emplace_back(
      Regression{.id = ++state.last_regression, .check = check, .opened_time = state.updated});
}

void follow_rewritten_branch(SuiteState& state, const Repository& repository, const std::string& tip) {
  std::map<std::string, std::string> known;
  // "" if git has dropped the commit altogether.
  const auto kept = [&](const std::string& id) {
    if (!known.contains(id))
      known[id] = id.empty() || !repository.rev_parse(id) ? "" : repository.merge_base(id, tip).value_or("");
    return known.at(id);
  };
  if (state.tip.empty() || kept(state.tip) == state.tip) return;
  state.notes.push_back(fmt::format("The branch was rewritten: {} is no longer on it.", short_id(state.tip)));
  for (auto& check : state.checks) {
    for (auto& [name, cell] : check.cells)
      cell = {cell.last_ran, kept(cell.last_pass), kept(cell.last_partial_pass), cell.reason,
              cell.last_ran_time};
  }
  for (auto& alarm : state.alarms)
    alarm = {alarm.check, alarm.machine, kept(alarm.from), tip, alarm.seems_better};
  for (auto& regression : state.regressions) {
    if (!regression.is_open && !regression.fix_is_due) continue;
    const std::string culprit =
        regression.cause.candidates.empty() ? regression.first_bad : regression.cause.candidates.back();
    regression.good = kept(regression.good);
    regression.last_bad = kept(regression.last_bad);
    if (regression.fix_is_due) regression.fixed_at = tip;
    if (kept(culprit) == culprit || !regression.is_open) continue;
    regression.last_bad.clear();
    if (!regression.effect) continue;
    // If the slowdown has come back under another hash, the search reopens this.
    regression.close(tip, state.updated);
    regression.fix = {.message = "The commits that caused it have left the branch."};
    regression.events.push_back({"fixed", "", tip});
    state.alarms.push_back({regression.check, regression.machine, regression.good, tip});
  }
}

void note_result(Tracking& tracking, const CheckConfig& check, const TipResult& result,
                 const std::string& tip) {
  SuiteState& suite = tracking.state;
  CheckState& state = state_of(suite, check.name);
  state.issue = check.issue;
  state.expected = check.expected;
  state.metric = check.spec.metric;
  state.higher_is_better = check.higher_is_better;
  if (state.cells.empty() && check.run != 0) adopt_run(tracking, check);
  if (!result.obstacle.empty()) return stop_watching(state, result.obstacle);
  if (is_up_to_date(state, tip, result.key)) return;
  state.tested_at = tip;
  state.tested_with = result.key;

  const Outcome& outcome = result.runs.at(0);
  note_cells(state, check, outcome, tip, suite.updated);
  const std::string pattern = pattern_of(outcome, check, state);
  if (pattern_of(result.runs.back(), check, state) != pattern) {
    state.health = Health::flaky;
    state.detail = fmt::format("it both passes and fails at {}", short_id(tip));
    return;
  }
  open_regressions(suite, state, follow_open_regressions(suite, check, outcome, tip), check.good);
  if (contains(pattern, "f")) {
    state.health = Health::failing;
    state.detail = outcome.cells[pattern.find('f')].failure.value().summary;
  }
  for (const auto& cell : outcome.cells) {
    if (cell.status == CellStatus::passed && cell.not_run.empty()) state.cells.at(cell.name).last_pass = tip;
    if (cell.status == CellStatus::passed) state.cells.at(cell.name).last_partial_pass = tip;
  }
}

void note_checks_that_left(SuiteState& state, const TrackConfig& config) {
  std::set<std::string> names;
  for (const auto& check : config.checks) names.insert(check.name);
  for (auto& check : state.checks) {
    if (!names.contains(check.name) && !check.cells.empty()) stop_watching(check, check_was_removed);
  }
}

void close_by_hand(SuiteState& state, const TrackConfig& config, std::int64_t id) {
  Regression& regression = regression_of(state, id);
  if (!regression.is_open) throw UsageError("regression {} is closed already.", id);
  note_checks_that_left(state, config);
  CheckState& check = state_of(state, regression.check);
  const bool is_watched = std::ranges::any_of(check.cells, [&](const auto& cell) {
    const bool has_say =
        regression.effect ? regression.machine == config.machine : regression.reference.contains(cell.first);
    return has_say && cell.second.reason.empty();
  });
  if (is_watched) {
    throw UsageError(
        "regression {0} is still watched, and closes when its check passes. Remove the check, or mark it "
        "with: "
        "bisect track note {0} --expected",
        id);
  }
  regression.close(state.tip, std::time(nullptr));
  regression.is_closed_by_hand = true;
  regression.cause_is_due = false;
  regression.events.push_back({"closed", "", state.tip});

  // A check without cells is not shown, so one that has left stops counting as unwatched.
  const auto is_open_too = [&](const Regression& other) {
    return other.check == check.name && other.is_open;
  };
  const bool has_left = std::ranges::count(config.checks, check.name, &CheckConfig::name) == 0;
  if (has_left && std::ranges::none_of(state.regressions, is_open_too)) check.cells.clear();
}

}  // namespace bisect
