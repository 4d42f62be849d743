#include "src/driver/observation.h"

#include <fmt/format.h>

#include <cmath>

#include "bisect/model/names.h"

namespace bisect {
namespace {

Judgement judge_tests(const Observation& observation, const Criteria& criteria, const FailureRates& rates) {
  if (observation.unbuildable) return {Verdict::unbuildable, observation.unbuildable->first_error};
  const Runs runs = count_runs(observation, criteria);
  if (runs.failures == 0 || runs.passes == 0) return judge(observation.outcome.value(), criteria);
  return {log_odds_of_bad(runs, rates) > 0 ? Verdict::bad : Verdict::good,
          fmt::format("failed in {} of {} runs", runs.failures, runs.failures + runs.passes)};
}

}  // namespace

Runs count_runs(const Observation& observation, const Criteria& criteria, bool with_first) {
  Runs runs;
  const auto count = [&](const Outcome& outcome) {
    const Verdict verdict = judge(outcome, criteria).verdict;
    if (is_decisive(verdict)) ++(verdict == Verdict::bad ? runs.failures : runs.passes);
  };
  if (with_first && observation.outcome) count(*observation.outcome);
  std::for_each(observation.repeats.begin(), observation.repeats.end(), count);
  return runs;
}

double log_odds_of_bad(const Runs& runs, const FailureRates& rates) {
  const double bad = std::min(rates.when_bad, 0.99);
  const double good = std::max(rates.when_good, 1e-4);
  return double(runs.failures) * std::log(bad / good) +
         double(runs.passes) * std::log((1 - bad) / (1 - good));
}

Judgement judge(const Observation& observation, const Criteria& criteria, const FailureRates& rates) {
  if (!observation.mark) return judge_tests(observation, criteria, rates);
  Judgement given{observation.mark->verdict,
                  observation.mark->is_imported ? "says the git log" : "marked by hand"};
  if (!observation.was_tried()) return given;
  Judgement tested = judge_tests(observation, criteria, rates);
  if (tested.verdict == given.verdict) return tested;
  given.detail += ", but tested as " + name_of(tested.verdict);
  return given;
}

ProbeRecord probe_record(const Observation& observation, const Criteria& criteria,
                         const FailureRates& rates) {
  const Judgement judgement = judge(observation, criteria, rates);
  ProbeRecord record{.revision = observation.revision.id,
                     .subject = observation.revision.subject,
                     .verdict = judgement.verdict,
                     .detail = judgement.detail,
                     .origin = observation.origin,
                     .runs = observation.outcome ? 1 + observation.repeats.size() : 0,
                     .failures = count_runs(observation, criteria).failures,
                     .carried = observation.carried};
  if (observation.mark && (!observation.was_tried() ||
                           judge_tests(observation, criteria, rates).verdict != observation.mark->verdict))
    record.origin = observation.mark->is_imported ? "imported" : "marked";
  for (const auto& cell : observation.outcome.value_or(Outcome{}).cells) {
    record.seconds += cell.seconds;
    append(record.not_run, cell.not_run);
    const Judgement of_cell = judge(cell, criteria);
    if (!cell.name.empty()) record.cells.push_back({cell.name, of_cell.verdict, of_cell.detail});
  }
  return record;
}

}  // namespace bisect
