// How the records are written into the store.
#pragma once

#include "bisect/base/error.h"
#include "bisect/base/text.h"
#include "bisect/model/json.h"
#include "src/store/blob.h"
#include "src/store/records.h"

namespace bisect {

BISECT_STORED(Revision, id, tree, parents, subject, message, author, email, time)
BISECT_STORED(Unbuildable, first_error, log, lasting, error_lines, whole_error, log_file, command)
BISECT_STORED(FailureRates, when_bad, when_good)
BISECT_STORED(Finding, kind, revision, previous, candidates, verified, confidence, explanation)
BISECT_STORED(BuildGraph::Unit, output, seconds, traced)
BISECT_STORED(BuildGraph, units, users, configuration, link_seconds, left_out, more_seconds_when_clean)
BISECT_STORED(BuildRecord, fingerprint, failure, partner, is_from_users_build, is_partial)
BISECT_STORED(SideRuns, revision, unbuildable, runs, fingerprint, partner)
BISECT_STORED(Effect, before, after, change, low, high, samples, p_value)
BISECT_STORED(ObstacleRecord, verdict, detail, first, last)
BISECT_STORED(LeadRecord, revision, subject, carried)
BISECT_STORED(PassRecord, name, unit, number, verified, command, note, file, target)
BISECT_STORED(IsolationRecord, files, links, among, function)
BISECT_STORED(ReproducerRecord, command, input, content, fails)
BISECT_STORED(UndefinedBehaviour, what, where)
BISECT_STORED(ReductionRecord, input, content, original_bytes, reducer, good)
BISECT_STORED(Explained, pass, reduced, output_diff, isolated, reproducer, exposed, undefined_behaviour)
BISECT_STORED(CellRecord, name, verdict, detail)
BISECT_STORED(ProbeRecord, recipe, revision, subject, verdict, detail, origin, profile, seconds, cells, runs,
              failures, carried, not_run, value, clean_runs, build_failure)
BISECT_STORED(TransplantRecord, base, undoes, commits, result)
BISECT_STORED(Confirmation, profile, holds, before, after, effect)
BISECT_STORED(SupersededRecord, revision, previous, subject, reverted_by)
BISECT_STORED(PinRecord, repository, project_url, file, good, bad, run)
BISECT_STORED(FindingRecord, finding, commit, moves_cleanly, cures, age_rank, obstacles, lead, releases,
              reverts, relands, reverted_by, effect, explained, profile, instructions, confirmation,
              superseded, was_hidden, steps_are_verified, remedies, is_lead, subjects, inside, pin,
              good_side_rejects_input)
BISECT_STORED(SuspectRecord, revision, subject, chance, reasons)
BISECT_STORED(PlanRecord, commits, next, probes, transplants, seconds, least_seconds, most_seconds, suspects)
BISECT_STORED(FrontEndRecord, release, ir, left_out)
BISECT_STORED(RecipeRecord, name, reproducer, script, outcome, message, failure, flaky, findings, transplants,
              plan, metric, effect, explained, reference, commits, positions, lead, variables,
              good_diagnostic, front_end)
BISECT_STORED(Cost, builds, transplants, compiled, cached, tests, seconds, build_seconds, test_seconds,
              cpu_seconds, partial_builds)
BISECT_STORED(Overhead, first_checkout_seconds, survey_seconds, longest_plan_seconds, longest_gap_seconds,
              peak_memory)
BISECT_STORED(RangeLeft, steps, all_steps, good, bad, seconds)
BISECT_STORED(Progress, recipe, left, task, activity)
BISECT_STORED(RunSummary, version, outcome, message, repository, good, bad, merge_base, builder, profile,
              instructions, compiler, host, layer, project_url, notes, recipes, cost, earlier_cost, overhead,
              remedies, installed, progress, setup, is_inside)

template <typename T>
T from_blob(const std::string& blob) try {
  return json_in(blob).get<T>();
} catch (const Json::exception&) {
  throw DamagedRecord("a stored record is damaged.");
}

template <typename T>
std::optional<T> single_blob(const std::vector<Words>& rows) {
  return rows.empty() ? std::nullopt : std::optional(from_blob<T>(rows[0][0]));
}

// For what can be made again: a damaged record is no record.
template <typename T>
std::optional<T> unless_damaged(const std::string& blob) try {
  return from_blob<T>(blob);
} catch (const DamagedRecord&) {
  return std::nullopt;
}

template <typename T>
std::optional<T> cached_blob(const std::vector<Words>& rows) {
  return rows.empty() ? std::nullopt : unless_damaged<T>(rows[0][0]);
}

}  // namespace bisect
