#include "src/driver/route_problem.h"

namespace bisect {
namespace {

// Users are rarely wrong about the good end. But an input that the bad end rejects is often just a bad input.
constexpr double doubt_in_good_end = 0.02;
constexpr double doubt_when_input_is_rejected = 0.6;

constexpr size_t patience_when_free = 64;
constexpr size_t later_commits_read = 5000;
constexpr double seconds_traced_of_hang = 3;

}  // namespace

RouteProblem::RouteProblem(Bench& bench, const Route& route) : bench_(bench), route_(route) {
  problem_.prior.assign(route.revisions.size(), 1);
  if (!bench.timeline.is_costly()) problem_.patience = patience_when_free;
}

bool RouteProblem::needs_survey() const {
  return !surveyed_ ||
         (bench_.workshop != nullptr && bench_.workshop->graph() != nullptr && !surveyed_with_graph_);
}

void RouteProblem::survey(const Revision* traced) {
  bench_.journal.once(bench_.journal.summary().overhead.survey_seconds, [&] { read_commits(traced); });
  surveyed_ = true;
}

FunctionCoverage RouteProblem::coverage(const Revision& bad) {
  const auto& units = bench_.workshop->graph()->units;
  const bool is_traced =
      std::any_of(units.begin(), units.end(), [](const auto& unit) { return unit.traced; });
  if (!is_traced || !bench_.timeline.is_ready(bad)) return {};
  const Supply supply = bench_.timeline.supply(bad, false);
  if (!std::holds_alternative<Toolchain>(supply.product)) return {};
  const ScratchFolder folder(bench_.prober.scratch());
  const FunctionTrace trace(folder.path());
  if (trace.environment().empty()) return {};
  const double limit = bench_.prober.limits().limit(Patience::normal);
  bench_.prober.run_unrecorded(std::get<Toolchain>(supply.product), trace.environment(),
                               bench_.prober.seeks_hang() ? std::min(limit, seconds_traced_of_hang) : limit);
  return trace.read();
}

void RouteProblem::read_commits(const Revision* traced) {
  Workshop* workshop = bench_.workshop;
  const auto& reference = bench_.prober.reference();
  const auto failure = reference.empty() ? std::nullopt : std::optional(reference.begin()->second);
  // A script may read any file of the checkout, so the build graph says nothing about its verdict.
  const BuildGraph* graph =
      workshop == nullptr || bench_.prober.recipe().needs().checkout ? nullptr : workshop->graph();
  surveyed_with_graph_ = workshop != nullptr && workshop->graph() != nullptr;
  survey_ = {.clues = std::vector<Clues>(route_.revisions.size())};
  if (workshop != nullptr && workshop->is_costly()) {
    bench_.journal.show({.what = "reading the commits"});
    // Coverage is matched against every commit's edits, which a blobless clone would have to fetch one by
    // one.
    const bool can_read_edits = workshop->repository().partial() == nullptr && !bench_.prober.is_on_fleet();
    const SurveySources sources{
        workshop->repository(),
        graph,
        failure,
        graph != nullptr && traced != nullptr && can_read_edits ? coverage(*traced) : FunctionCoverage{},
        workshop->builder().favoured_folders(),
        workshop->after(route_.revisions.back(), later_commits_read)};
    survey_ = survey_route(route_, sources);
  }
  for (size_t position = 0; position <= route_.last() && !bench_.should_be_good.empty(); ++position) {
    const auto said = bench_.should_be_good.find(route_.revisions[position].id);
    if (said == bench_.should_be_good.end()) continue;
    for (size_t step = said->second ? 1 : position + 1; step <= (said->second ? position : route_.last());
         ++step) {
      survey_.clues[step].against_releases = true;
    }
  }
  const bool is_rejection =
      failure && failure->kind == FailureKind::rejected_input && !failure->by_status_alone;
  const double doubt =
      bench_.timeline.is_costly() ? doubt_in_good_end : 0.5 / static_cast<double>(route_.revisions.size());
  problem_.prior = prior_from(survey_.clues, is_rejection ? doubt_when_input_is_rejected : doubt);
  if (graph == nullptr) return;
  problem_.costs = survey_.costs;
  problem_.costs.build_overhead = graph->link_seconds;
  if (!bench_.prober.is_on_fleet()) problem_.movable = survey_.movable;
}

Problem& RouteProblem::current() {
  const Cost& spent = bench_.journal.summary().cost;
  CostModel& costs = problem_.costs;
  costs.test_seconds = bench_.prober.typical_test_seconds();
  if (costs.unit_seconds.empty() && spent.builds > 0)
    costs.build_overhead = spent.build_seconds / double(spent.builds);
  if (!bench_.timeline.is_costly()) costs.build_overhead = 0;
  return problem_;
}

void RouteProblem::note_builds(Evidence& evidence) const {
  for (size_t position = 0; position <= route_.last(); ++position) {
    const Revision& revision = route_.revisions[position];
    const bool is_ready = bench_.timeline.is_ready(revision);
    const auto build = bench_.timeline.recall(revision);
    if (is_ready && (bench_.strategy == Strategy::plan || bench_.prober.recall(revision) != nullptr))
      evidence.ready.insert(position);
    if (is_ready || (build && !build->failure)) evidence.built.insert(position);
  }
}

// The graph knows the link. What else a small build takes, such as archives and Ninja's own start, shows only
// in doing one.
void RouteProblem::learn_overhead(const Cost& before) {
  const Cost& now = bench_.journal.summary().cost;
  if (now.transplants == before.transplants) return;
  CostModel& costs = problem_.costs;
  const double compiling =
      costs.full_build() * double(now.compiled - before.compiled) / double(costs.unit_seconds.size());
  const double rest =
      (now.build_seconds - before.build_seconds - compiling) / double(now.transplants - before.transplants);
  // The first one also moves the build folder back to the base, which the later ones need not.
  costs.build_overhead +=
      (std::clamp(rest, costs.build_overhead / 2, costs.build_overhead * 3) - costs.build_overhead) / 2;
}

}  // namespace bisect
