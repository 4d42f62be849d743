// `--metric`: the commits at which a number changes.
#pragma once

#include "src/search/findings.h"
#include "src/search/metric_steps.h"
#include "src/search/sampler.h"
#include "src/search/verifier.h"

namespace bisect {

class MetricInvestigation {
 public:
  // The record names the metric. `least_effect` is a share of the value, or zero for the default.
  MetricInvestigation(const RevisionLine& line, Prober& prober, RouteHints& hints, RunRecorder& recorder,
                      RecipeRecord& record, Until until, double least_effect)
      : line_(line),
        prober_(prober),
        hints_(hints),
        recorder_(recorder),
        record_(record),
        verifier_(prober, recorder, until),
        least_effect_(least_effect) {}

  // Fills in the record's findings, outcome and message.
  void run(const Revision& good, const Revision& bad, Find find);

 private:
  Sampler sampler_on(Route route) { return {std::move(route), record_.metric, prober_, hints_, recorder_}; }
  Comparison compare_ends(Sampler& sampler) const {
    return MetricComparer(sampler, least_effect_, 0).compare(0, sampler.route().last());
  }
  void check_that(const Revision& before, const Revision& after,
                  const std::function<bool(const Comparison&)>& is_borne_out);
  void search(Sampler& sampler);
  bool search_branches(const Route& route, const MetricStep& step);
  void add(const Route& route, const MetricStep& step);
  void go_past_reversals(const Revision& bad, Find find);
  void look_outward(const Revision& bad, FindingKind kind);

  const RevisionLine& line_;
  Prober& prober_;
  RouteHints& hints_;
  RunRecorder& recorder_;
  RecipeRecord& record_;
  Verifier verifier_;
  double least_effect_;
  Effect ends_;
  std::set<std::string> unsearched_;  // merges with a branch that cannot be measured
};

}  // namespace bisect
