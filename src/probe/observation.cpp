#include "src/probe/observation.h"

#include <fmt/format.h>

#include "bisect/base/text.h"
#include "bisect/search/repeats.h"

namespace bisect {

Runs count_runs(const Observation& observation, const Criteria& criteria, bool with_first) {
  Runs runs;
  for (size_t i = with_first ? 0 : 1; i < observation.runs.size(); ++i) {
    const Verdict verdict = judge(observation.runs[i], criteria).verdict;
    if (is_decisive(verdict)) ++(verdict == Verdict::bad ? runs.failures : runs.passes);
  }
  return runs;
}

Judgement judge_tests(const Observation& observation, const Criteria& criteria, const FailureRates& rates) {
  if (observation.unbuildable) return {Verdict::unbuildable, observation.unbuildable->first_error};
  const Runs runs = count_runs(observation, criteria);
  if (runs.failures == 0 || runs.passes == 0) return judge(telling_run(observation, criteria), criteria);
  return {log_odds_of_bad(runs, rates) > 0 ? Verdict::bad : Verdict::good,
          fmt::format("failed in {} of {} runs", runs.failures, runs.failures + runs.passes)};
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

Reference commonest_failure(const Observation& observation, Criteria criteria) {
  Reference commonest;
  size_t most = 0;
  for (const auto& outcome : observation.runs) {
    criteria.reference = reference_from(outcome, criteria);
    const size_t count = criteria.reference.empty() ? 0 : count_runs(observation, criteria).failures;
    if (count > most) std::tie(most, commonest) = std::pair(count, criteria.reference);
    if (2 * most > observation.runs.size()) break;
  }
  return commonest;
}

ProbeRecord probe_record(const Observation& observation, const Criteria& criteria,
                         const FailureRates& rates) {
  const Judgement judgement = judge(observation, criteria, rates);
  ProbeRecord record{.revision = observation.revision.id,
                     .subject = observation.revision.subject,
                     .verdict = judgement.verdict,
                     .detail = judgement.detail,
                     .origin = observation.origin,
                     .runs = observation.runs.size(),
                     .failures = count_runs(observation, criteria).failures,
                     .carried = observation.carried,
                     .clean_runs = observation.runs_for_proof,
                     .build_failure = observation.unbuildable};
  if (observation.mark && (!observation.was_tried() ||
                           judge_tests(observation, criteria, rates).verdict != observation.mark->verdict))
    record.origin = observation.mark->is_imported ? Origin::imported : Origin::marked;
  for (const auto& cell : telling_run(observation, criteria).cells) {
    record.seconds += cell.seconds;
    append(record.not_run, cell.not_run);
    const Judgement of_cell = judge(cell, criteria);
    if (!cell.name.empty()) record.cells.push_back({cell.name, of_cell.verdict, of_cell.detail});
  }
  return record;
}

const Outcome& telling_run(const Observation& observation, const Criteria& criteria) {
  static const Outcome none;
  for (const Verdict verdict : {Verdict::bad, Verdict::good}) {
    for (const auto& outcome : observation.runs) {
      if (judge(outcome, criteria).verdict == verdict) return outcome;
    }
  }
  return observation.runs.empty() ? none : observation.runs.back();
}

}  // namespace bisect
