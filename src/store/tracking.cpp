#include "src/store/tracking.h"

#include "src/store/json.h"

namespace bisect {

BISECT_STORED(CellWatch, last_ran, last_pass, last_partial_pass, reason, last_ran_time)
BISECT_STORED(InnerCommit, repository, project_url, revision, subject, author)
BISECT_STORED(Boundary, revision, subject, author, candidates, run, message, time, inside)
BISECT_STORED(FoundStep, series, machine, from, to, commit, effect)
BISECT_STORED(CheckState, name, health, detail, tested_with, tested_at, cells, metric, higher_is_better,
              value, issue, expected, steps)
BISECT_STORED(Episode, cause, fix, first_bad, fixed_at)
BISECT_STORED(RegressionEvent, what, revision, tip)
BISECT_STORED(Regression, id, check, is_open, summary, reference, good, first_bad, last_bad, fixed_at, cause,
              fix, cause_is_due, fix_is_due, effect, machine, events, earlier, opened_time, closed_time,
              is_closed_by_hand)
BISECT_STORED(MetricAlarm, check, machine, from, to, seems_better)
BISECT_STORED(SuiteState, name, project_url, branch, tip, tip_subject, tips, updated, checks, regressions,
              alarms, last_regression, kept, notes, tip_failure, last_built)
BISECT_STORED(TipRow, number, revision, subject, time, healths)
BISECT_STORED(Series, name, machine, tips, values, changes, samples)
BISECT_STORED(Annotation, issue, expected, posted)

void Regression::close(const std::string& tip, std::int64_t time) {
  is_open = false;
  fixed_at = tip;
  closed_time = time;
}

std::vector<Episode> Regression::all_episodes() const {
  std::vector<Episode> all = earlier;
  all.push_back({cause, fix, first_bad, fixed_at});
  return all;
}

char health_letter(Health health) { return health == Health::flaky ? 'k' : name_of(health)[0]; }

Words TrackingStore::suites() const {
  Words names;
  for (const auto& row : database_.query("SELECT name FROM suites ORDER BY rowid DESC"))
    names.push_back(row[0]);
  return names;
}

std::optional<SuiteState> TrackingStore::state(const std::string& suite) const {
  return single_blob<SuiteState>(database_.query("SELECT state FROM suites WHERE name = ?", {suite}));
}

void TrackingStore::save(const SuiteState& state, const std::optional<TipRow>& tip,
                         const std::vector<Series>& series) {
  database_.transaction([&] {
    database_.query("REPLACE INTO suites VALUES (?, CAST(? AS BLOB))", {state.name, to_blob(state)});
    if (tip)
      database_.query("REPLACE INTO tips VALUES (?, ?, CAST(? AS BLOB))",
                      {state.name, std::to_string(tip->number), to_blob(*tip)});
    for (const auto& one : series)
      database_.query("REPLACE INTO series VALUES (?, ?, ?, CAST(? AS BLOB))",
                      {state.name, one.name, one.machine, to_blob(one)});
  });
}

std::vector<TipRow> TrackingStore::tips(const std::string& suite) const {
  std::vector<TipRow> rows;
  for (const auto& row : database_.query("SELECT tip FROM tips WHERE suite = ? ORDER BY number", {suite}))
    rows.push_back(from_blob<TipRow>(row[0]));
  return rows;
}

std::optional<TipRow> TrackingStore::tip(const std::string& suite, std::int64_t number) const {
  return single_blob<TipRow>(database_.query("SELECT tip FROM tips WHERE suite = ? AND number = ?",
                                             {suite, std::to_string(number)}));
}

Series TrackingStore::series(const std::string& suite, const std::string& name,
                             const std::string& machine) const {
  return single_blob<Series>(
             database_.query("SELECT series FROM series WHERE suite = ? AND name = ? AND machine = ?",
                             {suite, name, machine}))
      .value_or(Series{name, machine});
}

Words TrackingStore::machines(const std::string& suite, const std::string& name) const {
  Words names;
  for (const auto& row : database_.query(
           "SELECT machine FROM series WHERE suite = ? AND name = ? ORDER BY machine", {suite, name}))
    names.push_back(row[0]);
  return names;
}

std::map<std::int64_t, Annotation> TrackingStore::annotations(const std::string& suite) const {
  std::map<std::int64_t, Annotation> all;
  for (const auto& row :
       database_.query("SELECT regression, annotation FROM annotations WHERE suite = ?", {suite}))
    all[std::stoll(row[0])] = from_blob<Annotation>(row[1]);
  return all;
}

Annotation TrackingStore::annotation(const std::string& suite, std::int64_t regression) const {
  return single_blob<Annotation>(
             database_.query("SELECT annotation FROM annotations WHERE suite = ? AND regression = ?",
                             {suite, std::to_string(regression)}))
      .value_or(Annotation{});
}

void TrackingStore::annotate(const std::string& suite, std::int64_t regression,
                             const std::function<void(Annotation&)>& change) {
  database_.transaction([&] {
    Annotation changed = annotation(suite, regression);
    change(changed);
    database_.query("REPLACE INTO annotations VALUES (?, ?, CAST(? AS BLOB))",
                    {suite, std::to_string(regression), to_blob(changed)});
  });
}

}  // namespace bisect
