#include "src/search/metric_investigation.h"

#include <fmt/format.h>

#include "bisect/history/containment.h"
#include "src/search/reverted_findings.h"

namespace bisect {
namespace {

constexpr double most_of_a_step = 2.0 / 3;

}  // namespace

// For an answer that names nobody. What cannot be measured counts as no difference.
void MetricInvestigation::check_that(const Revision& before, const Revision& after,
                                     const std::function<bool(const Comparison&)>& is_borne_out) {
  const Claim claim = verifier_.claim_about(prober_.seen(before).revision, prober_.seen(after).revision,
                                            {.name = record_.metric, .least_effect = least_effect_});
  verifier_.check(claim, [&](const auto& measured) { return is_borne_out(measured.value_or(Comparison{})); });
}

// A cause moves the metric toward the bad end's value as time goes on, and a fix moves it away.
void MetricInvestigation::add(const Route& route, const MetricStep& step) {
  FindingRecord record{.finding = finding_in(route, step.bracket)};
  Finding& finding = record.finding;
  const bool runs_forward = finding.kind == FindingKind::cause;
  const bool is_one_way = route.kind_of(step.bracket.first_step()) == route.kind_of(step.bracket.bad);
  if (line_.repository() != nullptr && is_one_way &&
      (finding.revision.empty() || unsearched_.contains(finding.revision))) {
    finding.candidates = commits_only_in(*line_.repository(), finding.candidates.back(), {finding.previous});
    finding.revision.clear();
  }
  if (finding.revision.empty()) finding.explanation = "The revisions between them cannot be measured.";
  if (!finding.revision.empty()) weigh_alterations(prober_, route, step.bracket, record);
  if (is_known(finding, record_)) return;
  record.effect = step.effect;
  const Claim claim =
      verifier_.claim_about(route.revisions[step.bracket.good.value()], route.revisions[step.bracket.bad],
                            {record_.metric, step.effect.change, least_effect_, ends_.change});
  verifier_.verify(record, claim, std::nullopt);
  const Effect effect = *record.effect;
  record.effect = runs_forward ? effect : effect.reversed();
  finding.kind = record.effect->change * ends_.change > 0 ? FindingKind::cause : FindingKind::fix;
  finding.confidence = (1 - effect.p_value) / static_cast<double>(finding.candidates.size());
  describe_commit(line_, record);
  record_.findings.push_back(std::move(record));
  recorder_.save();
}

// A merged branch takes the merge's place only if it accounts for most of the merge's step.
bool MetricInvestigation::search_branches(const Route& route, const MetricStep& step) {
  const Revision& merge = route.commit_of(step.bracket.bad);
  if (merge.parents.size() < 2 || step.bracket.first_step() != step.bracket.bad) return false;
  const Repository& repository = *line_.repository();
  const Finding outer = finding_in(route, step.bracket);
  const double change = outer.kind == FindingKind::cause ? step.effect.change : -step.effect.change;
  const auto explains_it = [&](const Comparison& branch) {
    return branch.differs && branch.effect.change / change >= most_of_a_step;
  };
  for (const auto& parent : merge.parents) {
    const auto fork = repository.merge_base(outer.previous, parent);
    if (fork == parent) continue;
    Sampler sampler = sampler_on({.revisions = repository.line_between(fork.value_or(parent), parent)});
    const Route& branch = sampler.route();
    if (!fork || sampler.obstacle_at(0) || sampler.obstacle_at(branch.last())) {
      unsearched_.insert(merge.id);
    } else if (explains_it(compare_ends(sampler))) {
      search(sampler);
      return true;
    } else {
      sampler.announce(ends_);
      check_that(branch.revisions[0], branch.revisions.back(),
                 [&](auto& clean) { return !explains_it(clean); });
    }
  }
  return false;
}

void MetricInvestigation::search(Sampler& sampler) {
  const Route& route = sampler.route();
  const MetricResult result = search_metric(sampler, route.last(), least_effect_);
  note_positions(prober_, route, record_);
  sampler.announce(ends_);
  for (const auto& step : result.steps) {
    if (!search_branches(route, step)) add(route, step);
  }
  const std::string creep = "The metric moves in steps that are too small to pin on one commit.";
  if (result.gave_up && !result.steps.empty()) recorder_.note("There may be more than was found. " + creep);
  if (!result.gave_up || !result.steps.empty()) return;
  add(route, {{.good = 0, .bad = route.last()}, result.ends});
  record_.findings.back().finding.explanation = creep;
}

// A step that is taken back does not explain the bad end, and the step that does may have been hidden by it.
void MetricInvestigation::go_past_reversals(const Revision& bad, Find find) {
  auto& findings = record_.findings;
  const auto change_along = [&](Sampler& sampler) {
    const size_t last = sampler.route().last();
    if (last == 0 || sampler.obstacle_at(0) || sampler.obstacle_at(last)) return 0.0;
    const Comparison ends = compare_ends(sampler);
    return ends.differs ? ends.effect.change : 0.0;
  };
  std::vector<SupersededRecord> superseded;
  for (size_t next = 0; next < findings.size();) {
    const FindingRecord found = findings[next++];  // a copy, because the searches below add findings
    const std::string& id = found.finding.revision;
    if (id.empty() || found.finding.kind != FindingKind::cause ||
        !line_.repository()->is_ancestor(id, bad.id))
      continue;
    const std::vector<Revision> line = line_.repository()->line_between(id, bad.id);
    for (const Undoing& undoing : undoings_along(line, *line_.repository())) {
      const auto revert = line.begin() + static_cast<std::ptrdiff_t>(undoing.position);
      Sampler across = sampler_on({.revisions = {revert - 1, revert + 1}});
      if (change_along(across) / found.effect.value().change > -most_of_a_step) continue;
      superseded.push_back({id, found.finding.previous, line[0].subject, revert->id});
      for (auto part : {std::vector(line.begin(), revert), std::vector(revert, line.end()),
                        std::vector(revert - 1, find == Find::all ? revert + 1 : revert)}) {
        Sampler sampler = sampler_on({.revisions = std::move(part)});
        if (change_along(sampler) != 0) search(sampler);
      }
      break;
    }
  }
  const auto is_superseded = [&](const FindingRecord& found) {
    return std::any_of(superseded.begin(), superseded.end(),
                       [&](auto& earlier) { return earlier.revision == found.finding.revision; });
  };
  const auto lasting = std::find_if(findings.begin(), findings.end(), [&](const FindingRecord& found) {
    return found.finding.kind == FindingKind::cause && !is_superseded(found);
  });
  for (const auto& earlier : superseded) note_superseded(earlier, FindingKind::cause, recorder_);
  if (find == Find::all || lasting == findings.end()) return;
  lasting->superseded = superseded;
  std::erase_if(findings, is_superseded);
}

// A revision beyond the bad end is good if it is nearer to the good end's value.
void MetricInvestigation::look_outward(const Revision& bad, FindingKind kind) {
  const auto is_good = [&](const Comparison& to_bad) {
    return to_bad.differs && to_bad.effect.change / ends_.change > 0.5;
  };
  Revision farthest = bad;
  for (Strides strides(line_, bad, kind == FindingKind::cause, hints_.is_costly());
       const auto next = strides.next();) {
    Sampler sampler = sampler_on(line_.route(*next, bad));
    if (sampler.obstacle_at(0)) continue;
    farthest = *next;
    if (is_good(compare_ends(sampler))) return search(sampler);
    sampler.announce(ends_);
  }
  note_nothing_beyond(farthest, kind, line_, record_);
  if (farthest.id != bad.id) check_that(farthest, bad, [&](auto& clean) { return !is_good(clean); });
}

void MetricInvestigation::run(const Revision& good, const Revision& bad, Find find) {
  record_.outcome = RunOutcome::not_reproduced;
  Sampler sampler = sampler_on(line_.route(good, bad));
  const Route& route = sampler.route();
  for (const size_t end : {route.last(), size_t{0}}) {
    const char* side = end == 0 ? "good" : "bad";
    recorder_.set_heading(fmt::format("the {} end", side));
    if (!sampler.obstacle_at(end)) continue;
    record_.message = fmt::format("The {} end, {}, cannot be measured: {}.", side,
                                  short_id(route.revisions[end].id), sampler.last_obstacle());
    const Revision& built = prober_.seen(route.revisions[end]).revision;
    return verifier_.check(verifier_.claim_about(built, built, {.name = record_.metric}),
                           [](const auto& measured) { return !measured; });
  }
  const Comparison ends = compare_ends(sampler);
  ends_ = ends.effect;
  sampler.announce(ends.differs ? ends_ : Effect{});
  if (ends_.samples > 0) record_.effect = ends_;
  if (!ends.differs) {
    note_positions(prober_, route, record_);
    record_.message = ends_.samples == 0
                          ? "The two ends have the same binaries, so no commit is blamed."
                          : "No real difference was found between the two ends, so no commit is blamed.";
    return check_that(good, bad, [](const Comparison& clean) { return !clean.differs; });
  }
  record_.failure =
      Failure{.kind = FailureKind::regression,
              .summary = fmt::format("{} is {} at the bad end and {} at the good end", record_.metric,
                                     format_number(ends_.after), format_number(ends_.before))};
  const bool lies_beyond =
      (find == Find::fix && route.base == 0) || (find == Find::cause && route.base == route.last());
  if (!lies_beyond) search(sampler);
  if (line_.repository() != nullptr) go_past_reversals(bad, find);
  for (const FindingKind kind : {FindingKind::cause, FindingKind::fix}) {
    if (is_still_wanted(kind, find, record_)) look_outward(bad, kind);
  }
  keep_what_was_asked_for(find, record_);
}

}  // namespace bisect
