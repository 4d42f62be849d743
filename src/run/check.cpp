#include "src/run/check.h"

#include <fmt/format.h>

#include "src/search/reproduction.h"

namespace bisect {
namespace {

using Targets = std::vector<std::pair<Prober*, Revision>>;

bool is_by_werror(const Observation& seen) {
  return !seen.runs.empty() &&
         std::any_of(seen.runs[0].cells.begin(), seen.runs[0].cells.end(),
                     [](auto& cell) { return cell.failure && contains(cell.failure->summary, "[-Werror"); });
}

// Without --bad it is the last that breaks down, because an ordinary error may be what the fix has made of
// that. Otherwise it is the last that fails, or else the last that rejects source which an earlier one took.
std::optional<size_t> target_with_the_failure(const Targets& targets, const std::optional<Revision>& bad) {
  // Everything runs before anything is judged, so that each hang is measured against the others' times.
  for (const auto& [prober, revision] : targets) prober->observe({revision});
  std::optional<size_t> broken;
  std::optional<size_t> found;
  std::optional<size_t> rejecting;
  bool has_passed = false;
  for (size_t i = 0; i < targets.size(); ++i) {
    const auto& [prober, revision] = targets[i];
    if (bad && revision.id == bad->id) return i;
    const Observation& seen = prober->observe({revision});
    const Verdict verdict = prober->judgement_of(seen).verdict;
    const Reference failure = commonest_failure(seen, prober->criteria());
    has_passed |= verdict == Verdict::good;
    if (failure.empty()) continue;
    if (verdict == Verdict::other_failure || !prober->criteria().pattern.empty())
      (failure.begin()->second.is_breakdown() ? broken : found) = i;
    if (rejects_source(seen) && (has_passed || is_by_werror(seen) || prober->criteria().any_failure))
      rejecting = i;
  }
  return broken ? broken : found ? found : rejecting;
}

// "" if none does.
std::string note_on_rejections(const Targets& targets) {
  const auto rejects = [](const auto& target) { return rejects_source(target.first->seen(target.second)); };
  const auto last = std::find_if(targets.rbegin(), targets.rend(), rejects);
  if (last == targets.rend()) return "";
  return fmt::format("Nothing fails but by rejecting the source. If that is the bug, add --bad {}.",
                     short_id(last->second.id));
}

// Only the user knows which of two crashes is the bug. "" if there is one.
std::string note_on_rivals(const Targets& targets, const Revision& chosen, const Failure& sought) {
  for (size_t i = targets.size(); i-- > 0;) {
    const auto& [prober, revision] = targets[i];
    const Observation& seen = prober->seen(revision);
    const Reference other = commonest_failure(seen, prober->criteria());
    if (prober->judgement_of(seen).verdict != Verdict::other_failure || other.empty() ||
        !other.begin()->second.is_breakdown() || !prober->criteria().pattern.empty())
      continue;
    return fmt::format(
        "The releases fail in more than one way. Add --bad {} for \"{}\", or --bad {} for \"{}\".",
        short_id(chosen.id), sought.summary, short_id(revision.id), other.begin()->second.summary);
  }
  return "";
}

}  // namespace

std::optional<Revision> release_with_the_failure(RunContext& run, size_t recipe) {
  Prober& prober = run.prober(recipe);
  RecipeRecord& record = run.record(recipe);
  run.recorder.set_heading("looking for a failure");
  Targets targets;
  for (const auto& release : run.releases()->revisions()) targets.emplace_back(&prober, release);
  // A search that starts again must make the same choice.
  prober.set_reference({});
  const auto failing = target_with_the_failure(targets, std::nullopt);
  if (failing && take_failure_at(targets[*failing].second, prober, record, run.recorder)) {
    record.message = note_on_rivals(targets, targets[*failing].second, record.failure.value());
    return record.message.empty() ? std::optional(targets[*failing].second) : std::nullopt;
  }
  // A flaky failure may not have shown at once.
  for (size_t i = targets.size(); i-- > 0;) {
    const Revision& release = targets[i].second;
    const bool has_passed = prober.judgement_of(prober.seen(release)).verdict == Verdict::good;
    if (has_passed && shows_failure({release}, prober, record, run.recorder)) return release;
    prober.announce(prober.seen(release));
  }
  record.message = note_on_rejections(targets);
  return std::nullopt;
}

void check_toolchains(RunContext& run, size_t recipe) {
  Targets targets;
  for (const auto& end : {run.bad, run.good}) {
    if (end && run.builder() != nullptr) targets.emplace_back(&run.prober(recipe), *end);
  }
  if (run.releases() != nullptr) {
    Prober& on_releases = run.release_prober(recipe);
    for (const auto& release : run.releases()->revisions()) targets.emplace_back(&on_releases, release);
  }
  RecipeRecord& record = run.record(recipe);
  const auto failing = target_with_the_failure(targets, run.bad);
  if (failing) {
    const auto& [prober, revision] = targets[*failing];
    record.reference = commonest_failure(prober->seen(revision), prober->criteria());
  }
  if (!record.reference.empty()) record.failure = record.reference.begin()->second;
  if (const std::string note = note_on_rejections(targets);
      !run.bad && record.reference.empty() && !note.empty())
    run.recorder.note(note);
  if (run.bad && record.reference.empty() && record.metric.empty())
    run.recorder.note(fmt::format("{} does not fail, so nothing counts as bad.", short_id(run.bad->id)));
  for (size_t i = 0; i < targets.size(); ++i) {
    const auto& [prober, revision] = targets[i];
    prober->set_reference(record.reference);
    const bool is_later_release =
        !run.good && failing && i > *failing && !targets[*failing].second.is_commit();
    if (is_later_release) learn_from_later_revision(prober->seen(revision), *prober, run.recorder);
    if (run.good && revision.id == run.good->id)
      learn_good_behaviour(prober->seen(revision), *prober, run.recorder);
  }
  for (const auto& [prober, revision] : targets) {
    const Observation& seen = prober->observe({revision});
    prober->announce(seen);
    if (record.metric.empty() || seen.runs.empty()) continue;
    ProbeRecord probe = prober->record_of(seen);
    probe.value = seen.runs[0].metric(record.metric);
    if (probe.value) probe.detail = fmt::format("{} is {}", record.metric, format_number(*probe.value));
    run.recorder.record(probe);
  }
  record.outcome = RunOutcome::checked;
}

}  // namespace bisect
