#include "src/search/investigation.h"

#include <fmt/format.h>

#include "bisect/history/reverts.h"
#include "src/altered/mending.h"
#include "src/search/broken_stretch.h"
#include "src/search/reproduction.h"
#include "src/search/restarts.h"
#include "src/search/reverted_findings.h"

namespace bisect {
namespace {

const char* remedy_for_equal_ends(const Failure& failure) {
  if (failure.is_compared) return "Only standard output and the status are compared.";
  if (failure.is_runaway()) return "If it is only slow, give a longer --timeout.";
  if (contains(failure.output, "not found"))
    return "If it needs another program of the project, add --target NAME.";
  if (failure.kind == FailureKind::rejected_input) return "Check the input and the options.";
  return "Give another --good, or leave it out to look for one.";
}

void announce(const Route& route, const Prober& prober, RunRecorder& recorder) {
  const std::string good = short_id(route.revisions.front().id);
  const std::string bad = short_id(route.revisions.back().id);
  if (route.diverges()) {
    recorder.summary().merge_base = route.revisions[route.base].id;
    recorder.note(
        fmt::format("{} and {} are on different branches, so the search goes through their merge base, {}.",
                    good, bad, short_id(route.revisions[route.base].id)));
  }
  const std::string sought = route.diverges() ? "change" : name_of(route.kind_of(1));
  // Looking outward may end at a revision that cannot be judged.
  const Revision& first = route.revisions.front();
  const bool is_seen = prober.has_seen([&](const Observation& seen) { return seen.revision.id == first.id; });
  const Verdict verdict = is_seen ? prober.judgement_of(prober.seen(first)).verdict : Verdict::good;
  const std::string start =
      is_decisive(verdict) ? "good " + good : fmt::format("{}, which is {},", good, in_words(verdict));
  recorder.say_once(fmt::format("Looking for the {} in {}, between {} and bad {}.", sought,
                                counted(route.last(), first.is_commit() ? "commit" : "release"), start, bad));
}

// Null if the revision just before the bad side was not tested, or could be judged.
const Observation* obstacle_before_bad(const Searched& result, Prober& prober) {
  const Observation* seen = prober.recall(result.route.revisions[result.bracket.bad - 1]);
  if (seen == nullptr || seen->mark || is_decisive(prober.tested_as(*seen).verdict)) return nullptr;
  return seen;
}

}  // namespace

Searched Investigation::search(Route route) {
  announce(route, prober_, recorder_);
  const Bracket bracket = routes_.run(route, bad_);
  note_positions(prober_, route, record_);
  if (bracket.bad <= route.base && bracket.good) oldest_bad_ = route.revisions[route.base];
  return {std::move(route), bracket};
}

Searched Investigation::search(const Revision& good, const Revision& bad) {
  Route route;
  recorder_.once(recorder_.summary().overhead.survey_seconds, [&] { route = line_.route(good, bad); });
  return search(std::move(route));
}

// `result` moves on into any merged branch that holds the change.
FindingRecord Investigation::verified_finding(Searched& result) {
  std::optional<MergeDescent> merges;
  if (line_.repository() != nullptr)
    merges.emplace(*line_.repository(), prober_, recorder_,
                   [&](Route branch) { return search(std::move(branch)); });
  while (true) {
    FindingRecord record = finding_from(prober_, result.route, result.bracket);
    std::vector<Witness> witnesses{{result.route.revisions[result.bracket.bad], Verdict::bad},
                                   {result.route.revisions[result.bracket.good.value()], Verdict::good}};
    if (record.finding.kind == FindingKind::fix) std::swap(witnesses[0], witnesses[1]);
    if (merges && !record.lead) {
      if (auto inner = merges->descend(result, record.finding, witnesses)) {
        result = std::move(*inner);
        continue;
      }
    }
    // A stale build may be all that stands in the way. The revision between two steps is next to both ends.
    if (const Observation* obstacle = obstacle_before_bad(result, prober_)) {
      const Witness witness{obstacle->revision, prober_.tested_as(*obstacle).verdict};
      witnesses.insert(record.came_in_two_steps() ? witnesses.begin() : witnesses.end(), witness);
    }
    // Where the runs could not tell the candidates apart, the ends of the bracket are no firmer than the
    // rest.
    const bool is_unsure = record.finding.revision.empty() && prober_.is_flaky();
    if (is_unsure) verifier_.doubt_memory(witnesses);
    if (!is_unsure || !record.obstacles.empty())
      verifier_.verify(record, verifier_.claim_about(witnesses), bad_);
    return record;
  }
}

// A cause that is known to be reverted is not worth a proof, so the search goes on from its revert at once.
std::vector<SupersededRecord> Investigation::go_past_reverts(Searched& result) {
  std::vector<SupersededRecord> superseded;
  const Revision bad_end = result.route.revisions.back();
  while (find_ != Find::all && result.bracket.first_step() == result.bracket.bad) {
    const auto& taken_back = hints_.clues().taken_back;
    const auto landing = std::find_if(taken_back.begin(), taken_back.end(),
                                      [&](const Landing& one) { return one.step == result.bracket.bad; });
    if (landing == taken_back.end()) break;
    const Revision& commit = result.route.revisions[landing->step];
    const Revision revert = result.route.revisions[landing->revert];
    recorder_.set_heading(fmt::format("whether {} takes it back", short_id(revert.id)));
    if (revert.id == bad_end.id || prober_.probe_firmly(revert) != Verdict::good) break;
    superseded.push_back(
        {commit.id, result.route.revisions[landing->step - 1].id, commit.subject, revert.id});
    note_superseded(superseded.back(), FindingKind::cause, recorder_);
    result = search(revert, bad_end);
    if (!result.bracket.good) throw StartAgain();  // the revert has failed since, so the test is flaky
  }
  return superseded;
}

// Goes on past each finding that is taken back before the end of its route.
FindingRecord Investigation::lasting_finding(Searched& result) {
  const Revision good_end = result.route.revisions.front();
  const Revision bad_end = result.route.revisions.back();
  const std::vector<SupersededRecord> reverted = go_past_reverts(result);
  FindingRecord found = verified_finding(result);
  found.superseded = reverted;
  while (!found.finding.revision.empty() && line_.repository() != nullptr && find_ != Find::all) {
    const Finding finding = found.finding;
    const bool is_cause = finding.kind == FindingKind::cause;
    auto reversal = look_for_reversal(finding, is_cause ? bad_end : good_end, *line_.repository(), prober_,
                                      hints_.transplanter(), verifier_, recorder_);
    if (!reversal || (!reversal->hidden && reversal->by.id == (is_cause ? bad_end : good_end).id)) break;
    std::vector<SupersededRecord> superseded = found.superseded;
    superseded.push_back(
        {finding.revision, finding.previous, line_.revision(finding.revision).subject, reversal->by.id});
    if (reversal->hidden) {
      found = std::move(*reversal->hidden);
    } else {
      Searched later;
      if (is_cause) later = search(reversal->by, bad_end);
      if (!is_cause && prober_.judgement_of(prober_.seen(reversal->by)).verdict == Verdict::bad)
        later = search(good_end, reversal->by);
      if (!later.bracket.good) {
        recorder_.note(
            fmt::format("{} seems to take {} back but cannot be tested, so a second commit may be involved.",
                        short_id(reversal->by.id), short_id(finding.revision)));
        break;
      }
      found = verified_finding(result = std::move(later));
    }
    note_superseded(superseded.back(), finding.kind, recorder_);
    found.superseded = std::move(superseded);
  }
  return found;
}

void Investigation::conclude(Searched result) {
  FindingRecord record = lasting_finding(result);
  const Finding& finding = record.finding;
  if (is_known(finding, record_)) return;
  describe_commit(line_, record);
  const auto& [route, bracket] = result;
  if (finding.verified && record.commit) {
    recorder_.say(fmt::format("Verified: {} is the {}.", short_id(finding.revision), name_of(finding.kind)));
    if (hints_.strategy() == Strategy::plan && hints_.transplanter().repository() != nullptr) {
      recorder_.set_heading("trying it at the bad end");
      hints_.transplanter().try_at_bad_end(bad_, route.revisions[bracket.bad],
                                           route.revisions[bracket.bad - 1], record);
    }
  }
  if (!record.obstacles.empty() && !record.came_in_two_steps()) {
    record.lead = look_inside_stretch(route, bracket, prober_, hints_.transplanter(), recorder_);
    if (record.lead && record.lead->revision == finding.candidates.front())
      record.finding.explanation +=
          " The lead is the commit that began the stretch, so the repair that was applied is as likely.";
    const bool runs_forward = finding.kind == FindingKind::cause;
    const ObstacleRecord& oldest = runs_forward ? record.obstacles.front() : record.obstacles.back();
    const std::string carry =
        carry_advice(prober_.seen(line_.revision(runs_forward ? oldest.first : oldest.last)),
                     runs_forward ? route.revisions.back() : route.revisions.front(), line_,
                     hints_.transplanter(), recorder_);
    if (!carry.empty()) record.finding.explanation += " " + carry;
  }
  record_.lead.reset();
  record_.findings.push_back(std::move(record));
  recorder_.save();
}

void Investigation::search_and_conclude(const Revision& good, const Revision& bad) {
  Searched result = search(good, bad);
  if (result.bracket.good) conclude(std::move(result));
}

void Investigation::look_outward(FindingKind kind) {
  const bool backward = kind == FindingKind::cause;
  const bool was_flaky = prober_.is_flaky();
  Revision nearest_bad = bad_;
  if (backward && oldest_bad_ && prober_.probe_firmly(*oldest_bad_) == Verdict::bad)
    nearest_bad = *oldest_bad_;
  recorder_.say_once(fmt::format("Looking {} from {} for a good revision.", backward ? "back" : "forward",
                                 short_id(nearest_bad.id)));
  recorder_.set_heading("looking outward");
  Revision farthest = nearest_bad;
  for (Strides strides(line_, nearest_bad, backward, hints_.is_costly()); const auto next = strides.next();) {
    farthest = *next;
    if (!backward &&
        learn_from_later_revision(prober_.look({farthest, Patience::normal}), prober_, recorder_))
      throw StartAgain();
    const Verdict verdict = prober_.probe_firmly(farthest);
    if (verdict == Verdict::bad) nearest_bad = farthest;
    if (verdict == Verdict::good) break;
  }
  if (!backward && learn_other_diagnostic(prober_.seen(farthest), prober_, recorder_)) throw StartAgain();
  const Observation* beyond = nullptr;
  // Even if the farthest cannot be tested, a good revision may lie between it and the last bad one.
  if (farthest.id != nearest_bad.id) {
    Searched result = search(farthest, nearest_bad);
    if (result.bracket.good) return conclude(std::move(result));
    // A flaky test may have passed by chance where the strides ended.
    if (!was_flaky && prober_.is_flaky()) return look_outward(kind);
    nearest_bad = result.route.revisions[result.bracket.bad];
    if (result.bracket.bad > 0) beyond = prober_.recall(result.route.revisions[result.bracket.bad - 1]);
  }
  const Judgement there = beyond == nullptr ? Judgement{} : prober_.judgement_of(*beyond);
  const std::string next = beyond == nullptr ? "" : short_id(beyond->revision.id);
  verifier_.check({nearest_bad});
  note_nothing_beyond(nearest_bad, kind, line_, record_);
  if (!is_decisive(there.verdict))
    record_.message += fmt::format(" The one {} it, {}, is {}: {}.", backward ? "before" : "after", next,
                                   in_words(there.verdict), there.detail);
  const auto error = backward ? std::nullopt : ordinary_error_in(prober_.seen(farthest), prober_.criteria());
  if (error)
    record_.message += fmt::format(" If it is right that {0} ends in an error ({1}), add --good {0}.",
                                   short_id(farthest.id), error->summary);
}

void Investigation::explain_no_good(const Searched& result) {
  const Revision& good = result.route.revisions[0];
  if (!prober_.seen(good).mark) verifier_.check({good});
  const bool seeks_fix = line_.oldest_first({good.id, bad_.id}).back() == good.id;
  if (learn_good_behaviour(prober_.seen(good), prober_, recorder_, seeks_fix) ||
      (seeks_fix && learn_other_diagnostic(prober_.seen(good), prober_, recorder_)))
    throw StartAgain();
  const Judgement judgement = prober_.judgement_of(prober_.seen(good));
  record_.outcome = RunOutcome::not_reproduced;
  if (is_decisive(judgement.verdict)) {
    record_.message =
        fmt::format("The good end, {}, fails in the same way as the bad end: {}. {}", short_id(good.id),
                    judgement.detail, remedy_for_equal_ends(record_.failure.value()));
  } else if (judgement.verdict == Verdict::unbuildable) {
    record_.message = fmt::format(
        "No good revision was found; the nearest to the good end that shows the failure is {}. {}",
        short_id(result.route.revisions[result.bracket.bad].id),
        advice_on_broken_end("good", prober_.seen(good), bad_, line_, hints_.transplanter(), recorder_));
  } else {
    record_.message = fmt::format(
        "The good end, {}, is not good but {} ({}), and no good revision was found. {} {}. "
        "Give another --good, or leave it out to look for one.",
        short_id(good.id), in_words(judgement.verdict), judgement.detail,
        edge_words(judgement.verdict, seeks_fix ? FindingKind::fix : FindingKind::cause),
        short_id(result.route.revisions[result.bracket.bad].id));
  }
}

// Tests round the commits that revert or reland a finding, then searches between all neighbours that differ.
void Investigation::look_for_more_changes() {
  std::vector<Revision> line = line_.before(bad_, RevisionLine::all);
  std::reverse(line.begin(), line.end());
  line.push_back(bad_);
  for (auto& later : line_.after(bad_, RevisionLine::all)) line.push_back(std::move(later));
  const auto& findings = record_.findings;
  for (size_t known = RevisionLine::all; std::exchange(known, findings.size()) != findings.size();) {
    std::vector<size_t> telling{line.size() - 1};
    for (size_t i = 1; i < line.size(); ++i) {
      const auto is_linked = [&](const FindingRecord& found) {
        return found.commit && reverts_or_relands(line[i], *found.commit);
      };
      if (std::any_of(findings.begin(), findings.end(), is_linked)) telling.insert(telling.end(), {i - 1, i});
    }
    together(telling, [&](size_t at) { prober_.probe({line[at], Patience::normal}); });
    std::optional<std::pair<Revision, Verdict>> last;
    for (const auto& revision : line) {
      const Observation* seen = prober_.recall(revision);
      const Verdict verdict = seen == nullptr ? Verdict::untestable : prober_.judgement_of(*seen).verdict;
      if (!is_decisive(verdict)) continue;
      if (last && last->second == Verdict::good && verdict == Verdict::bad)
        search_and_conclude(last->first, revision);
      if (last && last->second == Verdict::bad && verdict == Verdict::good)
        search_and_conclude(revision, last->first);
      last = {revision, verdict};
    }
  }
}

void Investigation::run(const std::optional<Revision>& good, const std::optional<Revision>& hinted,
                        Find find) {
  find_ = find;
  if (good) {
    routes_.name_good_end(*good);
    Searched result = search(*good, bad_);
    if (!result.bracket.good) return explain_no_good(result);
    conclude(std::move(result));
  }
  const Find wanted = find == Find::implied && !good ? Find::cause : find;
  if (hinted && is_still_wanted(FindingKind::cause, wanted, record_)) search_and_conclude(*hinted, bad_);
  for (const FindingKind kind : {FindingKind::cause, FindingKind::fix}) {
    if (is_still_wanted(kind, wanted, record_)) look_outward(kind);
  }
  // Releases cost nothing to try, and a failure that is as old as all of them may well have been fixed since.
  if (find == Find::implied && !good && !bad_.is_commit() && record_.findings.empty())
    look_outward(FindingKind::fix);
  if (find == Find::all) look_for_more_changes();
  keep_what_was_asked_for(find, record_);
}

}  // namespace bisect
