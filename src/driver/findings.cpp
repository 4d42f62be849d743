#include "src/driver/findings.h"

#include <fmt/format.h>

#include "bisect/history/containment.h"
#include "bisect/history/reverts.h"
#include "bisect/model/names.h"
#include "recipes/judge/wording.h"

namespace bisect {
namespace {

// From the good side to the bad side.
std::vector<ObstacleRecord> obstacles_in(Prober& prober, const Route& route, const Bracket& bracket) {
  std::vector<ObstacleRecord> obstacles;
  for (size_t position = bracket.first_step(); position < bracket.bad; ++position) {
    const Observation* seen = prober.recall(route.revisions[position]);
    const Judgement judgement = seen == nullptr ? Judgement{} : prober.judgement_of(*seen);
    if (is_decisive(judgement.verdict)) continue;
    if (obstacles.empty() || obstacles.back().verdict != judgement.verdict ||
        stable_text(obstacles.back().detail) != stable_text(judgement.detail))
      obstacles.push_back({judgement.verdict, judgement.detail, seen->revision.id});
    obstacles.back().last = seen->revision.id;
  }
  return obstacles;
}

std::string why_ambiguous(const std::vector<ObstacleRecord>& obstacles, const Revision& bad) {
  if (obstacles.empty()) return "The test is too flaky to tell these apart.";
  Words parts;
  for (const auto& obstacle : obstacles) {
    const std::string span =
        short_id(obstacle.first) + (obstacle.first == obstacle.last ? "" : " to " + short_id(obstacle.last));
    parts.push_back(fmt::format("{}: {} ({})", span, name_of(obstacle.verdict), obstacle.detail));
  }
  return fmt::format("The revisions between them cannot be judged. {}. {} {}.", fmt::join(parts, "; "),
                     obstacles.back().verdict == Verdict::other_failure
                         ? "That failure turns into the one sought at"
                         : "The nearest one that shows the failure is",
                     short_id(bad.id));
}

// The reader should know when "the same failure" was a judgement.
std::string note_on_wording(Prober& prober, const Observation& bad) {
  for (const auto& cell : bad.outcome.value_or(Outcome{}).cells) {
    if (judge(cell, prober.criteria()).verdict != Verdict::bad) continue;
    if (cell.failure->signature.message == prober.reference().at(cell.name).signature.message) return "";
    if (cell.failure->by_status_alone &&
        same_wording(cell.failure->signature.message, prober.reference().at(cell.name).signature.message))
      return "";
    return fmt::format("At {} the failure reads differently: {}. If that is another bug, give --match.",
                       short_id(bad.revision.id), cell.failure->summary);
  }
  return "";
}

// The narrowest bracket round this one whose ends were built alike.
Bracket built_alike(Prober& prober, const Route& route, const Bracket& bracket) {
  const auto is_plain = [&](size_t position, Verdict verdict) {
    const Observation* seen = prober.recall(route.revisions[position]);
    // A metric's revisions all pass.
    return seen != nullptr && seen->carried.empty() &&
           prober.judgement_of(*seen).verdict == (prober.reference().empty() ? Verdict::good : verdict);
  };
  Bracket wide = bracket;
  while (wide.good > 0 && !is_plain(*wide.good, Verdict::good)) --*wide.good;
  while (wide.bad < route.last() && !is_plain(wide.bad, Verdict::bad)) ++wide.bad;
  return wide;
}

std::string how_built(const Observation& seen) {
  Words parts;
  for (const auto& name : seen.carried) parts.push_back(short_id(name));
  if (!seen.partner.empty()) parts.push_back("the other layer at " + short_id(seen.partner));
  return parts.empty() ? "as it is" : fmt::format("with {}", fmt::join(parts, " and "));
}

}  // namespace

Finding finding_in(const Route& route, const Bracket& bracket) {
  Finding finding{.kind = route.kind_of(bracket.bad)};
  for (size_t step = bracket.first_step(); step <= bracket.bad; ++step)
    finding.candidates.push_back(route.commit_of(step).id);
  if (finding.kind == FindingKind::fix) std::reverse(finding.candidates.begin(), finding.candidates.end());
  finding.previous =
      route.revisions[finding.kind == FindingKind::cause ? bracket.good.value() : bracket.bad].id;
  finding.verified = finding.candidates.size() == 1;
  finding.confidence = 1 / static_cast<double>(finding.candidates.size());
  if (finding.verified) finding.revision = finding.candidates[0];
  return finding;
}

void weigh_alterations(Prober& prober, const Route& route, const Bracket& bracket, FindingRecord& record) {
  Finding& finding = record.finding;
  const Observation good = prober.observe(route.revisions[bracket.good.value()]);
  const Observation bad = prober.observe(route.revisions[bracket.bad]);
  if (good.carried != bad.carried || good.partner != bad.partner) {
    record.lead = LeadRecord{finding.revision, route.commit_of(bracket.bad).subject, bad.carried};
    if (good.carried != bad.carried) finding = finding_in(route, built_alike(prober, route, bracket));
    finding.verified = false;
    finding.revision.clear();
    finding.explanation =
        fmt::format("{} was built {}, and {} {}, so the difference may come from that.",
                    short_id(good.revision.id), how_built(good), short_id(bad.revision.id), how_built(bad));
    return;
  }
  if (how_built(bad) != how_built({}))
    finding.explanation = fmt::format("Both were built {}.", how_built(bad));
  finding.verified = bad.carried.empty();
}

FindingRecord finding_from(Bench& bench, const Route& route, const Bracket& bracket) {
  Prober& prober = bench.prober;
  FindingRecord record{.finding = finding_in(route, bracket),
                       .obstacles = obstacles_in(prober, route, bracket)};
  Finding& finding = record.finding;
  if (prober.is_flaky()) finding.confidence *= bracket.confidence;
  if (!finding.verified) {
    finding.explanation = why_ambiguous(record.obstacles, route.revisions[bracket.bad]);
    return record;
  }
  const Observation good = prober.observe(route.revisions[bracket.good.value()]);
  const Observation bad = prober.observe(route.revisions[bracket.bad]);
  finding.explanation = note_on_wording(prober, bad);
  weigh_alterations(prober, route, bracket, record);
  if (record.lead) return record;
  for (const Observation* end : {&good, &bad}) {
    if (prober.record_of(*end).origin != "marked") continue;
    finding.verified = false;
    finding.explanation = fmt::format("It rests on {}, which is {}.", short_id(end->revision.id),
                                      prober.judgement_of(*end).detail);
  }
  return record;
}

void note_positions(Bench& bench, const Route& route) {
  if (bench.record.commits > 0) return;
  bench.record.commits = route.last();
  for (size_t position = 0; position <= route.last(); ++position) {
    if (bench.prober.recall(route.revisions[position]) != nullptr)
      bench.record.positions[route.revisions[position].id] = position;
  }
}

void describe_commit(const Bench& bench, FindingRecord& record) {
  if (bench.workshop == nullptr || record.finding.revision.empty()) return;
  record.commit = bench.workshop->repository().commit(record.finding.revision);
  record.releases = releases_containing(bench.workshop->repository(), *record.commit);
}

void link_reverts(std::vector<FindingRecord>& findings) {
  std::vector<FindingRecord*> named;
  for (auto& record : findings) {
    if (record.commit) named.push_back(&record);
  }
  std::sort(named.begin(), named.end(), [](auto* a, auto* b) { return a->age_rank < b->age_rank; });
  for (size_t later = 0; later < named.size(); ++later) {
    for (size_t earlier = later; earlier-- > 0;) {
      FindingRecord& a = *named[earlier];
      FindingRecord& b = *named[later];
      if (!reverts_or_relands(a.commit.value(), b.commit.value())) continue;
      std::string& link = a.finding.kind == b.finding.kind ? b.relands : b.reverts;
      if (link.empty()) link = a.finding.revision;
      if (b.reverts == a.finding.revision && a.reverted_by.empty()) a.reverted_by = b.finding.revision;
    }
  }
}

RunOutcome outcome_of(const std::vector<FindingRecord>& findings) {
  if (findings.empty()) return RunOutcome::not_reproduced;
  return std::any_of(findings.begin(), findings.end(),
                     [](auto& found) { return found.finding.revision.empty(); })
             ? RunOutcome::ambiguous
             : RunOutcome::found;
}

}  // namespace bisect
