#include "src/search/reproduction.h"

#include <fmt/format.h>

#include "bisect/base/error.h"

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

}  // namespace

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
  recorder.say(fmt::format("The failure ({}): {}", name_of(record.failure->kind), record.failure->summary));
  return true;
}

Awaited<bool> shows_failure(const ProbeOrder& order, Prober& prober, RecipeRecord& record,
                            RunRecorder& recorder) {
  if (Halt halt = prober.observe(order)) return halt;
  while (!take_failure_at(order.revision, prober, record, recorder)) {
    const Observation& seen = prober.seen(order.revision);
    refuse_test_without_toolchain(seen);
    const bool passes = prober.judgement_of(seen).verdict == Verdict::good;
    if (!prober.wants_another_run(seen, passes ? Doubt::may_be_hidden : Doubt::may_be_stray)) return false;
    if (Halt halt = prober.repeat(order.revision)) return halt;
  }
  return true;
}

Halt confirm_failure(Prober& prober, const Revision& origin, RunRecorder& recorder) {
  if (!prober.has_seen_other_failure()) return {};
  if (Halt halt = prober.observe({origin})) return halt;
  const Observation& seen = prober.seen(origin);
  while (prober.runs_of(seen).failures < runs_for(Doubt::may_be_stray)) {
    Criteria rival = prober.criteria();
    rival.reference = commonest_failure(seen, rival);
    if (count_runs(seen, rival).failures >= runs_for(Doubt::may_be_stray)) {
      recorder.note(fmt::format("The first failure at {} did not come back, so the one that does is sought.",
                                short_id(origin.id)));
      return StartAgain{};
    }
    if (!prober.wants_another_run(seen, Doubt::may_be_hidden)) break;
    if (Halt halt = prober.repeat(origin)) return halt;
  }
  return {};
}

bool learn_good_behaviour(const Observation& seen, Prober& prober, RunRecorder& recorder) {
  const auto diagnostic = prober.plain_diagnostic_in(seen);
  if (!diagnostic) return false;
  recorder.note(fmt::format("{} rejects the input ({}), so a plain diagnostic counts as good.",
                            short_id(seen.revision.id), diagnostic->summary));
  prober.accept(*diagnostic);
  return true;
}

void show_good_end(const Revision& good, RunRecorder& recorder) {
  recorder.set_heading("the good end, " + short_id(good.id));
}

Halt ask_good_end(const Revision& good, Prober& prober, RunRecorder& recorder) {
  if (!prober.has_seen_plain_diagnostic()) return {};
  if (prober.recall(good) == nullptr) show_good_end(good, recorder);
  if (Halt halt = prober.observe({good, Patience::normal})) return halt;
  return learn_good_behaviour(prober.seen(good), prober, recorder) ? Halt(StartAgain{}) : Halt();
}

bool rejects_source(const Observation& seen) {
  return !seen.runs.empty() &&
         std::any_of(seen.runs[0].cells.begin(), seen.runs[0].cells.end(),
                     [](auto& cell) { return cell.failure && cell.failure->rejects_source; });
}

Awaited<std::optional<Revision>> look_for_failure(const RevisionLine& line, const Revision& good,
                                                  bool looks_later, Prober& prober, RecipeRecord& record,
                                                  RunRecorder& recorder) {
  recorder.set_heading("looking for a failure");
  for (const auto& revision : places_to_look(line, good, looks_later)) {
    if (Halt halt = prober.observe({revision})) return halt;
    // An old toolchain that cannot read the input is not the failure that the user has in mind.
    const Verdict verdict = prober.judgement_of(prober.seen(revision)).verdict;
    const bool is_newly_rejected =
        rejects_source(prober.seen(revision)) && line.oldest_first({good.id, revision.id}).front() == good.id;
    const bool may_match = verdict == Verdict::good && !prober.criteria().pattern.empty();
    const bool fails =
        verdict == Verdict::other_failure || verdict == Verdict::bad || is_newly_rejected || may_match;
    if (fails && take_failure_at(revision, prober, record, recorder)) return std::optional(revision);
    prober.announce(prober.seen(revision));
  }
  return std::optional<Revision>();
}

}  // namespace bisect
