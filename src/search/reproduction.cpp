#include "src/search/reproduction.h"

#include <fmt/format.h>

#include "bisect/base/error.h"
#include "src/search/restarts.h"

namespace bisect {
namespace {

std::vector<Revision> places_to_look(const RevisionLine& line, const Revision& good, bool looks_later) {
  const auto later = looks_later ? line.after(good, RevisionLine::all) : std::vector<Revision>{};
  const auto earlier = line.before(good, RevisionLine::all);
  std::vector<Revision> places;
  if (!later.empty()) places.push_back(later.back());
  for (const auto* side : {&later, &earlier}) {
    for (size_t distance = 1; distance < side->size(); distance += good.is_commit() ? distance : 1)
      places.push_back((*side)[distance - 1]);
  }
  if (!earlier.empty()) places.push_back(earlier.back());
  return places;
}

// No other revision would fare better.
void refuse_test_without_toolchain(const Observation& seen) {
  if (seen.runs.empty() || seen.runs[0].cells.empty()) return;
  const std::vector<Cell>& cells = seen.runs[0].cells;
  if (std::all_of(cells.begin(), cells.end(), [](const Cell& cell) { return cell.is_without_toolchain; }))
    throw UsageError("at {}, {}.", short_id(seen.revision.id), cells[0].reason);
}

bool has_seen_other_failure(const Prober& prober) {
  const auto is_other = [&](const Outcome& run) {
    return !is_decisive(judge(run, prober.criteria()).verdict);
  };
  return prober.has_seen(
      [&](auto& seen) { return std::any_of(seen.runs.begin(), seen.runs.end(), is_other); });
}

bool has_seen_input_accepted(const Prober& prober) {
  // A crash in a pass comes after the front end has accepted it.
  for (const auto& [cell, failure] : prober.reference()) {
    if (!failure.signature.pass.empty()) return true;
  }
  return prober.has_seen([&](const Observation& seen) { return prober.runs_of(seen).passes > 0; });
}

}  // namespace

std::optional<Failure> ordinary_error_in(const Observation& seen, const Criteria& criteria) {
  if (criteria.good_diagnostic) return std::nullopt;
  for (const auto& cell : telling_run(seen, criteria).cells) {
    if (cell.failure && criteria.reference.contains(cell.name) &&
        could_be_good(*cell.failure, criteria.reference.at(cell.name)) &&
        !is_decisive(judge(cell, criteria).verdict))
      return cell.failure;
  }
  return std::nullopt;
}

void seek(Reference failure, Prober& prober, RecipeRecord& record) {
  record.failure = failure.begin()->second;
  record.reproducer = prober.recipe().reproducer(failure.begin()->first, *record.failure);
  record.reference = failure;
  prober.set_reference(std::move(failure));
}

bool take_failure_at(const Revision& revision, Prober& prober, RecipeRecord& record, RunRecorder& recorder) {
  Reference failure = commonest_failure(prober.seen(revision), prober.criteria());
  if (failure.empty()) {
    prober.set_reference({});
    return false;
  }
  seek(std::move(failure), prober, record);
  prober.announce(prober.seen(revision));
  recorder.say_once(
      fmt::format("The failure ({}): {}", name_of(record.failure->kind), record.failure->summary));
  return true;
}

bool shows_failure(const ProbeOrder& order, Prober& prober, RecipeRecord& record, RunRecorder& recorder) {
  prober.observe(order);
  while (!take_failure_at(order.revision, prober, record, recorder)) {
    const Observation& seen = prober.seen(order.revision);
    // Among several, as from a lit log, it only goes unreproduced.
    if (recorder.summary().recipes.size() <= 1) refuse_test_without_toolchain(seen);
    const bool passes = prober.judgement_of(seen).verdict == Verdict::good;
    if (!prober.wants_another_run(seen, passes ? Doubt::may_be_hidden : Doubt::may_be_stray)) return false;
    prober.repeat(order.revision);
  }
  return true;
}

void confirm_failure(Prober& prober, const Revision& origin, RunRecorder& recorder) {
  if (!has_seen_other_failure(prober)) return;
  const Observation& seen = prober.observe({origin});
  while (prober.runs_of(seen).failures < runs_for(Doubt::may_be_stray)) {
    Criteria rival = prober.criteria();
    rival.reference = commonest_failure(seen, rival);
    if (count_runs(seen, rival).failures >= runs_for(Doubt::may_be_stray)) {
      recorder.note(fmt::format("The first failure at {} did not come back, so the one that does is sought.",
                                short_id(origin.id)));
      throw StartAgain();
    }
    if (!prober.wants_another_run(seen, Doubt::may_be_hidden)) break;
    prober.repeat(origin);
  }
}

bool learn_good_behaviour(const Observation& seen, Prober& prober, RunRecorder& recorder,
                          bool is_after_bad_end) {
  const auto error = ordinary_error_in(seen, prober.criteria());
  if (!error || (error->finds_input_invalid() && !is_after_bad_end)) return false;
  const char* text = error->rejects_source
                         ? "{} rejects the input ({}), so a plain diagnostic counts as good."
                         : "What {} does counts as good: {}.";
  recorder.note(fmt::format(fmt::runtime(text), short_id(seen.revision.id), error->summary));
  prober.accept_as_good(*error);
  return true;
}

bool learn_from_later_revision(const Observation& seen, Prober& prober, RunRecorder& recorder) {
  const auto error = ordinary_error_in(seen, prober.criteria());
  if (!error || has_seen_input_accepted(prober)) return false;
  const bool is_diagnostic = error->kind == FailureKind::error && contains(error->summary, "error: ");
  return (error->rejects_source || is_diagnostic) && learn_good_behaviour(seen, prober, recorder);
}

bool learn_other_diagnostic(const Observation& seen, Prober& prober, RunRecorder& recorder) {
  const Criteria& criteria = prober.criteria();
  if (criteria.pattern.empty() || criteria.good_diagnostic || has_seen_input_accepted(prober)) return false;
  for (const auto& cell : telling_run(seen, criteria).cells) {
    if (!cell.failure || !criteria.reference.contains(cell.name) ||
        !is_about_same_line(*cell.failure, criteria.reference.at(cell.name)) ||
        is_decisive(judge(cell, criteria).verdict))
      continue;
    recorder.note(fmt::format("Nothing accepts the input, so the diagnostic of {} counts as good: {}.",
                              short_id(seen.revision.id), cell.failure->summary));
    prober.accept_as_good(*cell.failure);
    return true;
  }
  return false;
}

void show_good_end(const Revision& good, RunRecorder& recorder) {
  recorder.set_heading("the good end, " + short_id(good.id));
}

void ask_good_end(const Revision& good, Prober& prober, RunRecorder& recorder) {
  if (!prober.has_seen([&](auto& seen) { return ordinary_error_in(seen, prober.criteria()).has_value(); }))
    return;
  if (prober.recall(good) == nullptr) show_good_end(good, recorder);
  if (learn_good_behaviour(prober.observe({good, Patience::normal}), prober, recorder)) throw StartAgain();
}

bool rejects_source(const Observation& seen) {
  return !seen.runs.empty() &&
         std::any_of(seen.runs[0].cells.begin(), seen.runs[0].cells.end(),
                     [](auto& cell) { return cell.failure && cell.failure->rejects_source; });
}

std::optional<Revision> look_for_failure(const RevisionLine& line, const Revision& good, bool looks_later,
                                         Prober& prober, RecipeRecord& record, RunRecorder& recorder) {
  recorder.set_heading("looking for a failure");
  for (const auto& revision : places_to_look(line, good, looks_later)) {
    prober.observe({revision});
    // An old toolchain that cannot read the input is not the failure that the user has in mind.
    const Verdict verdict = prober.judgement_of(prober.seen(revision)).verdict;
    const bool is_newly_rejected =
        rejects_source(prober.seen(revision)) && line.oldest_first({good.id, revision.id}).front() == good.id;
    const bool may_match = verdict == Verdict::good && !prober.criteria().pattern.empty();
    const bool fails =
        verdict == Verdict::other_failure || verdict == Verdict::bad || is_newly_rejected || may_match;
    if (fails && take_failure_at(revision, prober, record, recorder)) return revision;
    prober.announce(prober.seen(revision));
  }
  return std::nullopt;
}

}  // namespace bisect
