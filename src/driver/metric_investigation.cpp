#include "src/driver/metric_investigation.h"

#include <fmt/format.h>

#include "bisect/history/containment.h"
#include "bisect/model/names.h"
#include "src/driver/findings.h"
#include "src/driver/sampler.h"

namespace bisect {
namespace {

constexpr double share_that_explains_merge = 2.0 / 3;

class MetricInvestigation {
 public:
  MetricInvestigation(Bench& bench, const MetricQuestion& question) : bench_(bench), question_(question) {}

  void run(const Route& route) {
    RecipeRecord& record = bench_.record;
    record.metric = question_.metric;
    record.outcome = RunOutcome::not_reproduced;
    Sampler sampler(bench_, route, question_.metric);
    for (const size_t end : {route.last(), size_t{0}}) {
      bench_.journal.set_heading(fmt::format("the {} end", end == 0 ? "good" : "bad"));
      if (sampler.obstacle_at(end)) {
        record.message = fmt::format("The {} end, {}, cannot be measured: {}.", end == 0 ? "good" : "bad",
                                     short_id(route.revisions[end].id), sampler.last_obstacle());
        return;
      }
    }
    const MetricResult result = search_metric(sampler, route.last(), question_.least_effect);
    note_positions(bench_, route);
    ends_ = result.ends;
    sampler.announce(result.ends_differ ? ends_ : Effect{});
    if (ends_.samples > 0) record.effect = ends_;
    if (!result.ends_differ) {
      record.message = ends_.samples == 0
                           ? "The two ends have the same binaries, so no commit is blamed."
                           : "No real difference was found between the two ends, so no commit is blamed.";
      return;
    }
    record.failure = Failure{.kind = FailureKind::regression,
                             .summary = fmt::format("{} is {:.4g} at the bad end and {:.4g} at the good end",
                                                    question_.metric, ends_.after, ends_.before)};
    report(route, result);
    record.outcome = outcome_of(record.findings);
  }

 private:
  void report(const Route& route, const MetricResult& result) {
    for (const auto& step : result.steps) {
      if (!found_in_branch(route, step)) add(route, step);
    }
    if (!result.gave_up) return;
    const std::string text = "The metric moves in steps that are too small to pin on one commit.";
    if (!result.steps.empty()) return bench_.journal.note("There may be more than was found. " + text);
    add(route, {{.good = 0, .bad = route.last()}, result.ends});
    bench_.record.findings.back().finding.explanation = text;
  }

  // A merged branch takes the merge's place only if it accounts for most of the merge's step.
  bool found_in_branch(const Route& route, const MetricStep& step) {
    const Revision& merge = route.commit_of(step.bracket.bad);
    if (merge.parents.size() < 2 || step.bracket.first_step() != step.bracket.bad) return false;
    const Repository& repository = bench_.workshop->repository();
    const Finding outer = finding_in(route, step.bracket);
    const double change = outer.kind == FindingKind::cause ? step.effect.change : -step.effect.change;
    for (const auto& parent : merge.parents) {
      const auto fork = repository.merge_base(outer.previous, parent);
      if (fork == parent) continue;
      const Route branch{.revisions = repository.line_between(fork.value_or(parent), parent)};
      Sampler sampler(bench_, branch, question_.metric);
      if (!fork || sampler.obstacle_at(0) || sampler.obstacle_at(branch.last())) {
        unsearched_.insert(merge.id);
        continue;
      }
      const MetricResult result = search_metric(sampler, branch.last(), question_.least_effect);
      sampler.announce(ends_);
      if (!result.ends_differ || result.ends.change / change < share_that_explains_merge) continue;
      report(branch, result);
      return true;
    }
    return false;
  }

  // A cause moves the metric toward the bad end's value as time goes on, and a fix moves it away.
  void add(const Route& route, const MetricStep& step) {
    FindingRecord record{.finding = finding_in(route, step.bracket)};
    Finding& finding = record.finding;
    record.effect = finding.kind == FindingKind::cause ? step.effect : step.effect.reversed();
    const FindingKind kind = record.effect->change * ends_.change > 0 ? FindingKind::cause : FindingKind::fix;
    const bool is_one_way = route.kind_of(step.bracket.first_step()) == route.kind_of(step.bracket.bad);
    if (bench_.workshop != nullptr && is_one_way &&
        (!finding.verified || unsearched_.contains(finding.revision))) {
      finding.candidates =
          commits_only_in(bench_.workshop->repository(), finding.candidates.back(), {finding.previous});
      finding.verified = false;
      finding.revision.clear();
    }
    if (finding.verified) {
      weigh_alterations(bench_.prober, route, step.bracket, record);
    } else {
      finding.explanation = "The revisions between them cannot be measured.";
    }
    finding.kind = kind;
    finding.confidence = (1 - step.effect.p_value) / static_cast<double>(finding.candidates.size());
    describe_commit(bench_, record);
    bench_.record.findings.push_back(std::move(record));
    bench_.journal.save();
  }

  Bench& bench_;
  const MetricQuestion& question_;
  Effect ends_;
  std::set<std::string> unsearched_;  // merges with a branch that cannot be measured
};

}  // namespace

void investigate_metric(Bench& bench, const Revision& good, const Revision& bad,
                        const MetricQuestion& question) {
  MetricInvestigation(bench, question).run(bench.timeline.route(good, bad));
}

}  // namespace bisect
