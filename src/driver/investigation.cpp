#include "src/driver/investigation.h"

#include <fmt/format.h>

#include "bisect/history/reverts.h"
#include "bisect/model/names.h"
#include "src/driver/broken_stretch.h"
#include "src/driver/findings.h"
#include "src/driver/transplanter.h"

namespace bisect {
namespace {

const char* remedy_for_equal_ends(const Failure& failure) {
  if (failure.is_runaway()) return "If it is only slow, give a longer --timeout.";
  if (contains(failure.output, "not found"))
    return "If it needs another program of the project, add --target NAME.";
  if (failure.kind == FailureKind::rejected_input) return "Check the input and the options.";
  return "Give another --good, or leave it out to look for one.";
}

}  // namespace

bool Investigation::has_found(FindingKind kind) const {
  const auto& findings = bench_.record.findings;
  return std::any_of(findings.begin(), findings.end(),
                     [&](const FindingRecord& found) { return found.finding.kind == kind; });
}

void Investigation::announce(const Route& route) {
  const std::string good = short_id(route.revisions.front().id);
  const std::string bad = short_id(route.revisions.back().id);
  if (route.diverges()) {
    bench_.journal.summary().merge_base = route.revisions[route.base].id;
    bench_.journal.note(
        fmt::format("{} and {} are on different branches, so the search goes through their merge base, {}.",
                    good, bad, short_id(route.revisions[route.base].id)));
  }
  const char* sought = route.diverges() ? "change" : route.base == 0 ? "cause" : "fix";
  bench_.journal.say(fmt::format("Looking for the {} in {}, between good {} and bad {}.", sought,
                                 counted(route.last(), bench_.workshop == nullptr ? "release" : "commit"),
                                 good, bad));
}

Searched Investigation::search(Route route) {
  announce(route);
  const Bracket bracket = RouteSearch(bench_, route).run();
  note_positions(bench_, route);
  if (bracket.bad <= route.base && bracket.good) oldest_bad_ = route.revisions[route.base];
  return {std::move(route), bracket};
}

// False if the route has no good revision.
bool Investigation::conclude(Searched result) {
  if (!result.bracket.good) return false;
  MergeDescent merges(bench_, [&](Route branch) { return search(std::move(branch)); });
  FindingRecord record = finding_from(bench_, result.route, result.bracket);
  while (auto inner = record.lead ? std::nullopt : merges.descend(result, record.finding)) {
    result = std::move(*inner);
    record = finding_from(bench_, result.route, result.bracket);
  }
  const auto& findings = bench_.record.findings;
  if (std::any_of(findings.begin(), findings.end(),
                  [&](auto& other) { return other.finding.candidates == record.finding.candidates; })) {
    return true;
  }
  describe_commit(bench_, record);
  const auto& [route, bracket] = result;
  if (record.finding.verified && record.commit) {
    bench_.journal.say(
        fmt::format("Verified: {} is the {}.", short_id(record.commit->id), name_of(record.finding.kind)));
    if (bench_.strategy == Strategy::plan && !bench_.prober.is_flaky() && !bench_.prober.is_on_fleet()) {
      bench_.journal.set_heading("trying it at the bad end");
      Transplanter(*bench_.workshop, bench_.prober)
          .try_at_bad_end(bad_, route.revisions[bracket.bad], route.revisions[bracket.bad - 1], record);
    }
  }
  if (!record.obstacles.empty() && !bench_.prober.is_on_fleet()) {
    record.lead = look_inside_stretch(bench_, route, bracket);
    if (record.lead && record.lead->revision == record.finding.candidates.front())
      record.finding.explanation +=
          " The lead is the commit that began the stretch, so the repair that was applied is as likely.";
  }
  bench_.record.findings.push_back(std::move(record));
  bench_.journal.save();
  return true;
}

void Investigation::look_outward(FindingKind kind, const std::optional<Revision>& hinted) {
  const bool backward = kind == FindingKind::cause;
  const bool was_flaky = bench_.prober.is_flaky();
  if (backward && hinted && conclude(search(bench_.timeline.route(*hinted, bad_))) && has_found(kind)) return;
  const bool from_base = backward && oldest_bad_ && bench_.prober.probe_firmly(*oldest_bad_) == Verdict::bad;
  Revision nearest_bad = from_base ? *oldest_bad_ : bad_;
  const Revision start = nearest_bad;
  bench_.journal.say(fmt::format("Looking {} from {} for a good revision.", backward ? "back" : "forward",
                                 short_id(start.id)));
  bench_.journal.set_heading("looking outward");
  // A far build costs little more than a near one, so costly probes take longer strides.
  const size_t growth = bench_.timeline.is_costly() ? 8 : 2;
  const auto line_of = [&](size_t count) {
    return backward ? bench_.timeline.before(start, count) : bench_.timeline.after(start, count);
  };
  std::optional<Revision> farthest;
  for (size_t distance = bench_.timeline.is_costly() ? growth : 1;;
       distance = bench_.workshop == nullptr ? distance + 1 : distance * growth) {
    const std::vector<Revision> line = line_of(distance);
    if (line.empty()) break;
    farthest = line.back();
    const Verdict verdict = bench_.prober.probe_firmly(*farthest);
    if (verdict == Verdict::bad) nearest_bad = *farthest;
    if (verdict == Verdict::good || line.size() < distance) break;
  }
  // Even if the farthest cannot be tested, a good revision may lie between it and the last bad one.
  if (farthest && farthest->id != nearest_bad.id) {
    const Searched result = search(bench_.timeline.route(*farthest, nearest_bad));
    if (conclude(result)) return;
    // A flaky test may have passed by chance where the strides ended.
    if (!was_flaky && bench_.prober.is_flaky()) return look_outward(kind, std::nullopt);
    nearest_bad = result.route.revisions[result.bracket.bad];
  }
  bench_.record.message += bench_.record.message.empty() ? "" : " ";
  const std::string text =
      backward
          ? "No cause was found: the failure is as old as the history that can be tested, back to {}."
          : "No fix was found: the failure is still there at {}, the newest revision that can be tested.";
  bench_.record.message += fmt::format(fmt::runtime(text), short_id(nearest_bad.id));
  if (backward && bench_.workshop != nullptr && bench_.workshop->repository().is_shallow())
    bench_.record.message += " The clone is shallow; for more history, run: " +
                             bench_.workshop->repository().git_command("fetch --unshallow");
}

void Investigation::explain_no_good(const Searched& result) {
  const Revision& good = result.route.revisions[0];
  const Judgement judgement = bench_.prober.judgement_of(bench_.prober.observe(good));
  if (is_decisive(judgement.verdict)) {
    bench_.record.message =
        fmt::format("The good end, {}, fails in the same way as the bad end: {}. {}", short_id(good.id),
                    judgement.detail, remedy_for_equal_ends(bench_.record.failure.value()));
  } else {
    bench_.record.message = fmt::format(
        "The good end, {}, is not good but {} ({}), and no good revision was found. {} {}. "
        "Give another --good, or leave it out to look for one.",
        short_id(good.id), name_of(judgement.verdict), judgement.detail,
        judgement.verdict == Verdict::other_failure ? "That failure turns into the one sought at"
                                                    : "The nearest to it that shows the failure is",
        short_id(result.route.revisions[result.bracket.bad].id));
  }
}

// Tests round the commits that revert or reland a finding, then searches between all neighbours that differ.
void Investigation::look_for_more_changes() {
  std::vector<Revision> line = bench_.timeline.before(bad_, Timeline::all);
  std::reverse(line.begin(), line.end());
  line.push_back(bad_);
  for (auto& later : bench_.timeline.after(bad_, Timeline::all)) line.push_back(std::move(later));
  bench_.prober.probe(line.back());
  for (size_t known = Timeline::all;
       std::exchange(known, bench_.record.findings.size()) != bench_.record.findings.size();) {
    for (size_t i = 1; i < line.size(); ++i) {
      const auto& findings = bench_.record.findings;
      const auto is_linked = [&](const FindingRecord& found) {
        return found.commit && reverts_or_relands(line[i], *found.commit);
      };
      if (std::none_of(findings.begin(), findings.end(), is_linked)) continue;
      bench_.prober.probe(line[i - 1]);
      bench_.prober.probe(line[i]);
    }
    std::optional<std::pair<Revision, Verdict>> last;
    for (const auto& revision : line) {
      const Observation* seen = bench_.prober.recall(revision);
      const Verdict verdict =
          seen == nullptr ? Verdict::untestable : bench_.prober.judgement_of(*seen).verdict;
      if (!is_decisive(verdict)) continue;
      if (last && last->second != verdict) {
        conclude(search(verdict == Verdict::bad ? bench_.timeline.route(last->first, revision)
                                                : bench_.timeline.route(revision, last->first)));
      }
      last = {revision, verdict};
    }
  }
}

void Investigation::run(const std::optional<Revision>& good, const std::optional<Revision>& hinted,
                        Find find) {
  RecipeRecord& record = bench_.record;
  if (good) {
    const Searched result = search(bench_.timeline.route(*good, bad_));
    if (!conclude(result)) {
      explain_no_good(result);
      record.outcome = RunOutcome::not_reproduced;
      return;
    }
  }
  const bool wants_cause = find == Find::implied ? !good : find != Find::fix;
  if (wants_cause && !has_found(FindingKind::cause)) look_outward(FindingKind::cause, hinted);
  if (find != Find::implied && find != Find::cause && !has_found(FindingKind::fix))
    look_outward(FindingKind::fix, std::nullopt);
  if (find == Find::all) look_for_more_changes();
  if (find == Find::cause || find == Find::fix) {
    std::erase_if(record.findings, [&](const FindingRecord& found) {
      return (found.finding.kind == FindingKind::cause) != (find == Find::cause);
    });
  }
  record.outcome = outcome_of(record.findings);
}

}  // namespace bisect
