#include "src/report/suite.h"

#include "bisect/model/names.h"

namespace bisect {
namespace {

Report time_report(std::int64_t time) { return time == 0 ? Report() : Report(format_time(time)); }

const char* state_name(const Regression& regression) {
  if (regression.is_open) return "open";
  return regression.is_closed_by_hand ? "closed" : "fixed";
}

Report boundary_report(const Boundary& boundary, bool is_due) {
  Report inside = Report::array();
  for (const InnerCommit& commit : boundary.inside) {
    inside.push_back({{"repository", commit.repository},
                      {"project_url", or_null(commit.project_url)},
                      {"revision", commit.revision},
                      {"subject", commit.subject},
                      {"author", commit.author}});
  }
  return {{"inside", inside},
          {"subject", or_null(boundary.subject)},
          {"author", or_null(boundary.author)},
          {"date", time_report(boundary.time)},
          {"candidates", boundary.candidates},
          {"run", boundary.run == 0 ? Report() : Report(boundary.run)},
          {"message", is_due ? Report("The search has not finished.") : or_null(boundary.message)}};
}

Report regression_report(const Regression& regression, const CheckState& check,
                         const Annotation& annotation) {
  Report report{
      {"id", regression.id},
      {"check", regression.check},
      {"state", state_name(regression)},
      {"cause", or_null(regression.cause.revision)},
      {"fix", or_null(regression.fix.revision)},
      {"summary", regression.summary},
      {"cells", Report::array()},
      {"issue", or_null(annotation.issue.empty() ? check.issue : annotation.issue)},
      {"expected", annotation.expected.value_or(check.expected)},
      {"first_seen", or_null(regression.first_bad)},
      {"first_seen_time", time_report(regression.opened_time)},
      {"closed_at", regression.is_open ? Report() : or_null(regression.fixed_at)},
      {"closed_time", time_report(regression.closed_time)},
      {"cause_details", boundary_report(regression.cause, regression.cause_is_due)},
      {"fix_details", regression.is_open ? Report() : boundary_report(regression.fix, regression.fix_is_due)},
      {"history", Report::array()}};
  for (const auto& [cell, failure] : regression.reference) {
    if (!cell.empty()) report["cells"].push_back(cell);
  }
  if (regression.effect) {
    report["effect"] = effect_report(*regression.effect, check.metric);
    report["machine"] = regression.machine;
  }
  for (const auto& episode : regression.earlier) {
    report["earlier"].push_back({{"cause", or_null(episode.cause.revision)},
                                 {"fix", or_null(episode.fix.revision)},
                                 {"first_seen", or_null(episode.first_bad)},
                                 {"closed_at", or_null(episode.fixed_at)},
                                 {"cause_details", boundary_report(episode.cause, false)},
                                 {"fix_details", boundary_report(episode.fix, false)}});
  }
  for (const auto& event : regression.events)
    report["history"].push_back(
        {{"event", event.what}, {"revision", or_null(event.revision)}, {"tip", event.tip}});
  return report;
}

Report step_report(const FoundStep& step, const CheckState& check) {
  const char* kind = (step.effect.change > 0) == check.higher_is_better ? "fix" : "cause";
  return {{"series", step.series},
          {"machine", step.machine},
          {"from", step.from},
          {"to", step.to},
          {kind, or_null(step.commit.revision)},
          {std::string(kind) + "_details", boundary_report(step.commit, false)},
          {"effect", effect_report(step.effect, check.metric)}};
}

Report tip_failure_report(const SuiteState& state) {
  if (!state.tip_failure) return nullptr;
  const Unbuildable& failure = *state.tip_failure;
  return {{"error", failure.whole_error.empty() ? failure.first_error : failure.whole_error},
          {"log", or_null(failure.log_file)},
          {"command", or_null(failure.command)},
          {"last_built", or_null(state.last_built)}};
}

// Cells that all stopped for one reason at one revision are the check stopping.
void add_unwatched(Report& list, const CheckState& check) {
  const auto is_alike = [&](const auto& cell) {
    return cell.second.reason == check.cells.begin()->second.reason &&
           cell.second.last_ran == check.cells.begin()->second.last_ran;
  };
  const bool as_a_whole = std::ranges::all_of(check.cells, is_alike);
  for (const auto& [name, cell] : check.cells) {
    if (cell.reason.empty()) continue;
    list.push_back({{"check", check.name},
                    {"cell", as_a_whole ? Report() : or_null(name)},
                    {"reason", cell.reason},
                    {"last_ran", or_null(cell.last_ran)},
                    {"last_ran_time", time_report(cell.last_ran_time)}});
    if (as_a_whole) return;
  }
}

}  // namespace

Report make_suite_report(const SuiteState& state, const std::map<std::int64_t, Annotation>& annotations) {
  Report regressions = Report::array();
  Report unwatched = Report::array();
  Report checks = Report::array();
  std::map<std::string, const CheckState*> by_name;
  for (const auto& check : state.checks) by_name[check.name] = &check;
  for (const auto& regression : state.regressions) {
    const auto noted = annotations.find(regression.id);
    regressions.push_back(regression_report(regression, *by_name.at(regression.check),
                                            noted == annotations.end() ? Annotation{} : noted->second));
  }
  for (const auto& check : state.checks) {
    if (check.cells.empty()) continue;
    checks.push_back({{"name", check.name},
                      {"status", name_of(check.health)},
                      {"detail", or_null(check.detail)},
                      {"metric", or_null(check.metric)},
                      {"value", or_null(check.value)}});
    for (const auto& step : check.steps) checks.back()["steps"].push_back(step_report(step, check));
    add_unwatched(unwatched, check);
  }
  return {{"schema", 1},
          {"kind", "suite"},
          {"outcome", "checked"},
          {"message", nullptr},
          {"suite", state.name},
          {"project_url", or_null(state.project_url)},
          {"branch", state.branch},
          {"tip", or_null(state.tip)},
          {"subject", state.tip_subject},
          {"updated", format_time(state.updated)},
          {"revisions", state.tips},
          {"build_failure", tip_failure_report(state)},
          {"regressions", std::move(regressions)},
          {"unwatched", std::move(unwatched)},
          {"checks", std::move(checks)},
          {"notes", state.notes}};
}

}  // namespace bisect
