#include "src/search/findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bisect/history/containment.h"
#include "bisect/history/reverts.h"
#include "bisect/model/names.h"
#include "recipes/judge/wording.h"

namespace bisect {
namespace {

// A test that has been repeated until this is reached, and has never wavered, is taken to be deterministic.
constexpr double confidence_that_is_certainty = 0.9995;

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

std::string why_ambiguous(const std::vector<ObstacleRecord>& obstacles, const Revision& bad,
                          FindingKind kind) {
  if (obstacles.empty()) return "The test is too flaky to tell these apart.";
  Words parts;
  for (const auto& obstacle : obstacles) {
    const std::string span =
        short_id(obstacle.first) + (obstacle.first == obstacle.last ? "" : " to " + short_id(obstacle.last));
    parts.push_back(fmt::format("{}: {} ({})", span, name_of(obstacle.verdict), obstacle.detail));
  }
  const char* edge = edge_words(obstacles.back().verdict, kind);
  return fmt::format("The revisions between them cannot be judged. {}. {} {}.", fmt::join(parts, "; "), edge,
                     short_id(bad.id));
}

std::string two_steps(const Finding& finding, const ObstacleRecord& between) {
  const char* text =
      finding.kind == FindingKind::fix
          ? "{} turns the failure into another ({}), and {} ends that."
          : "{} makes the test fail in another way ({}), and {} turns that into the failure sought.";
  return fmt::format(fmt::runtime(text), short_id(finding.candidates[0]), between.detail,
                     short_id(finding.candidates[1]));
}

// The reader should know when "the same failure" was a judgement.
std::string note_on_wording(Prober& prober, const Observation& bad) {
  for (const auto& cell : telling_run(bad, prober.criteria()).cells) {
    if (judge(cell, prober.criteria()).verdict != Verdict::bad) continue;
    if (!cell.failure) return "";  // a warning
    if (cell.failure->signature.message == prober.reference().at(cell.name).signature.message) return "";
    if (cell.failure->by_status_alone &&
        same_wording(cell.failure->signature.message, prober.reference().at(cell.name).signature.message))
      return "";
    return fmt::format("At {} the failure reads differently: {}. If that is another bug, give --match.",
                       short_id(bad.revision.id), cell.failure->summary);
  }
  return "";
}

// A good side need not pass, and the reader would assume that it does.
void describe_good_side(Prober& prober, const Observation& good, FindingRecord& record) {
  Finding& finding = record.finding;
  for (const auto& cell : telling_run(good, prober.criteria()).cells) {
    if (!cell.failure || cell.failure->is_compared || !prober.reference().contains(cell.name) ||
        judge(cell, prober.criteria()).verdict != Verdict::good)
      continue;
    const char* before = good.revision.is_commit() ? "Its parent" : "The release before it";
    record.good_side_rejects_input = cell.failure->rejects_source || cell.failure->finds_input_invalid();
    finding.explanation = trim(fmt::format(
        "{} {}, {}, {}: {}.", finding.explanation, finding.kind == FindingKind::cause ? before : "The fix",
        short_id(good.revision.id),
        record.good_side_rejects_input ? "rejects the input" : "is free of this failure, but does not pass",
        cell.failure->summary));
    return;
  }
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
  if (!seen.partner.empty()) parts.push_back(seen.partner);
  return parts.empty() ? "as it is" : fmt::format("with {}", fmt::join(parts, " and "));
}

// Notes which findings revert or reland which.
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
  const auto names_none = [](const FindingRecord& found) { return found.finding.revision.empty(); };
  return std::any_of(findings.begin(), findings.end(), names_none) ? RunOutcome::ambiguous
                                                                   : RunOutcome::found;
}

bool rules_out(Find find, FindingKind kind) {
  return find == (kind == FindingKind::cause ? Find::fix : Find::cause);
}

}  // namespace

Finding finding_in(const Route& route, const Bracket& bracket) {
  Finding finding{.kind = route.kind_of(bracket.bad)};
  for (size_t step = bracket.first_step(); step <= bracket.bad; ++step)
    finding.candidates.push_back(route.commit_of(step).id);
  if (finding.kind == FindingKind::fix) std::reverse(finding.candidates.begin(), finding.candidates.end());
  finding.previous =
      route.revisions[finding.kind == FindingKind::cause ? bracket.good.value() : bracket.bad].id;
  finding.confidence = 1 / static_cast<double>(finding.candidates.size());
  if (finding.candidates.size() == 1) finding.revision = finding.candidates[0];
  return finding;
}

void weigh_alterations(Prober& prober, const Route& route, const Bracket& bracket, FindingRecord& record) {
  Finding& finding = record.finding;
  const Observation& good = prober.seen(route.revisions[bracket.good.value()]);
  const Observation& bad = prober.seen(route.revisions[bracket.bad]);
  if (good.carried != bad.carried || good.partner != bad.partner) {
    record.lead = LeadRecord{finding.revision, route.commit_of(bracket.bad).subject, bad.carried};
    if (good.carried != bad.carried) finding = finding_in(route, built_alike(prober, route, bracket));
    finding.revision.clear();
    finding.explanation =
        fmt::format("{} was built {}, and {} {}, so the difference may come from that.",
                    short_id(good.revision.id), how_built(good), short_id(bad.revision.id), how_built(bad));
    return;
  }
  if (how_built(bad) != how_built({}))
    finding.explanation = fmt::format("Both were built {}.", how_built(bad));
}

FindingRecord finding_from(Prober& prober, const Route& route, const Bracket& bracket) {
  FindingRecord record{.finding = finding_in(route, bracket),
                       .obstacles = obstacles_in(prober, route, bracket)};
  Finding& finding = record.finding;
  if (prober.is_flaky() || bracket.confidence < confidence_that_is_certainty)
    finding.confidence *= bracket.confidence;
  if (finding.revision.empty()) {
    finding.explanation =
        record.came_in_two_steps()
            ? two_steps(finding, record.obstacles[0])
            : why_ambiguous(record.obstacles, route.revisions[bracket.bad], record.finding.kind);
    return record;
  }
  finding.explanation = note_on_wording(prober, prober.seen(route.revisions[bracket.bad]));
  weigh_alterations(prober, route, bracket, record);
  const Observation& good = prober.seen(route.revisions[bracket.good.value()]);
  describe_good_side(prober, good, record);
  return record;
}

RangeLeft range_left(const Route& route, const Bracket& bracket) {
  return {.steps = bracket.bad - bracket.good.value_or(0),
          .all_steps = route.last(),
          .good = bracket.good ? route.revisions[*bracket.good].id : "",
          .bad = route.revisions[bracket.bad].id};
}

void note_positions(Prober& prober, const Route& route, RecipeRecord& record) {
  if (record.commits > 0) return;
  record.commits = route.last();
  for (size_t position = 0; position <= route.last(); ++position) {
    if (prober.recall(route.revisions[position]) != nullptr)
      record.positions[route.revisions[position].id] = position;
  }
}

void describe_commit(const RevisionLine& line, FindingRecord& record) {
  if (line.repository() == nullptr) return;
  if (record.finding.revision.empty()) {
    for (const auto& id : record.finding.candidates) record.subjects.push_back(line.revision(id).subject);
    return;
  }
  record.commit = line.revision(record.finding.revision);
  record.releases = releases_containing(*line.repository(), *record.commit);
}

void rank_findings(const RevisionLine& line, std::vector<RecipeRecord>& recipes) {
  std::set<std::string> ids;
  for (const auto& recipe : recipes) {
    for (const auto& record : recipe.findings) ids.insert(record.finding.candidates.back());
  }
  std::map<std::string, std::int64_t> ranks;
  for (const auto& id : line.oldest_first(ids)) ranks.emplace(id, ranks.size());
  for (auto& recipe : recipes) {
    for (auto& record : recipe.findings) record.age_rank = ranks[record.finding.candidates.back()];
    link_reverts(recipe.findings);
  }
}

const char* edge_words(Verdict obstacle, FindingKind kind) {
  if (obstacle != Verdict::other_failure) return "The nearest one that shows the failure is";
  return kind == FindingKind::fix ? "The failure sought turns into that one after"
                                  : "That failure turns into the one sought at";
}

void keep_what_was_asked_for(Find find, RecipeRecord& record) {
  std::erase_if(record.findings,
                [&](const FindingRecord& found) { return rules_out(find, found.finding.kind); });
  record.outcome = outcome_of(record.findings);
}

void note_nothing_beyond(const Revision& farthest, FindingKind kind, const RevisionLine& line,
                         RecipeRecord& record) {
  const bool backward = kind == FindingKind::cause;
  const char* text =
      backward ? "No cause was found: the {} is as old as the history that can be tested, back to {}."
               : "No fix was found: the {} is still there at {}, the newest revision that can be tested.";
  record.message += record.message.empty() ? "" : " ";
  record.message += fmt::format(fmt::runtime(text), record.metric.empty() ? "failure" : "regression",
                                short_id(farthest.id));
  if (backward && line.repository() != nullptr && line.repository()->is_shallow())
    record.message += " The clone is shallow; for more history, run: " +
                      line.repository()->git_command("fetch --unshallow");
}

bool is_known(const Finding& finding, const RecipeRecord& record) {
  return std::any_of(record.findings.begin(), record.findings.end(),
                     [&](auto& other) { return other.finding.candidates == finding.candidates; });
}

bool is_still_wanted(FindingKind kind, Find find, const RecipeRecord& record) {
  return find != Find::implied && !rules_out(find, kind) &&
         std::none_of(record.findings.begin(), record.findings.end(),
                      [&](auto& found) { return found.finding.kind == kind; });
}

void note_superseded(const SupersededRecord& earlier, FindingKind kind, RunRecorder& recorder) {
  recorder.note(fmt::format("{} was a {} too, but {} takes it back, so it does not explain the {} end.",
                            short_id(earlier.revision), name_of(kind), short_id(earlier.reverted_by),
                            name_of(new_behaviour(kind))));
}

}  // namespace bisect
