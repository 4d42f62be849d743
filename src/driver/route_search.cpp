#include "src/driver/route_search.h"

#include <fmt/format.h>

#include "bisect/base/interrupt.h"
#include "bisect/search/belief.h"
#include "recipes/judge/wording.h"

namespace bisect {
namespace {

// Users are rarely wrong about the good end. But an input that the bad end rejects is often just a bad input.
constexpr double doubt_in_good_end = 0.02;
constexpr double doubt_when_input_is_rejected = 0.6;

// Looking for flakiness must not add much to the wait. Once it has been seen, there is no answer without
// repeats.
constexpr double seconds_for_confirming = 120;
constexpr double share_for_confirming = 0.1;
constexpr double most_repeats = 2000;

constexpr size_t patience_when_free = 64;
constexpr size_t suspects_shown = 5;
constexpr size_t later_commits_read = 5000;
constexpr double seconds_traced_of_hang = 3;

std::string result_name(Experiment::Result result) {
  if (result == Experiment::Result::failed) return "failed";
  return result == Experiment::Result::flipped ? "flipped" : "unchanged";
}

}  // namespace

RouteSearch::RouteSearch(Bench& bench, const Route& route) : bench_(bench), route_(route) {
  problem_.prior.assign(route.revisions.size(), 1);
  if (!bench.timeline.is_costly()) problem_.patience = patience_when_free;
}

void RouteSearch::gather_evidence() {
  evidence_ = {.experiments = std::move(evidence_.experiments)};
  std::set<std::string> toolchains;
  for (size_t position = 0; position <= route_.last(); ++position) {
    const Revision& revision = route_.revisions[position];
    const bool is_ready = bench_.timeline.is_ready(revision);
    const auto build = bench_.timeline.recall(revision);
    if (is_ready && (bench_.strategy == Strategy::plan || bench_.prober.recall(revision) != nullptr))
      evidence_.ready.insert(position);
    if (is_ready || (build && !build->failure)) evidence_.built.insert(position);
    const Observation* observation = bench_.prober.recall(revision);
    if (observation == nullptr) continue;
    bench_.prober.announce(*observation);
    const Judgement judgement = bench_.prober.judgement_of(*observation);
    evidence_.probes[position] = {
        judgement.verdict, stable_text(judgement.detail),
        bench_.prober.runs_of(*observation, toolchains.insert(observation->toolchain).second)};
    evidence_.repeats += observation->repeats.size();
  }
  evidence_.is_flaky = bench_.prober.is_flaky();
  if (evidence_.is_flaky)
    bench_.journal.note("The failure is flaky, so runs are repeated until the answer is nearly certain.");
  // A good end that fails is the user's mistake, whatever earlier runs have seen beyond it.
  if (!evidence_.is_flaky && evidence_.probes.contains(0) && evidence_.probes.at(0).verdict == Verdict::bad) {
    std::erase_if(evidence_.probes, [](const auto& probe) { return probe.second.verdict == Verdict::good; });
  }
}

FunctionCoverage RouteSearch::coverage() {
  const Revision& bad = route_.revisions[bracket_of(problem_, evidence_).bad];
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

void RouteSearch::make_problem(bool may_run_tests) {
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
    const SurveySources sources{workshop->repository(),
                                graph,
                                failure,
                                graph != nullptr && may_run_tests ? coverage() : FunctionCoverage{},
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
  problem_.movable = survey_.movable;
}

Plan RouteSearch::plan() {
  const Stopwatch watch;
  const Cost& spent = bench_.journal.summary().cost;
  CostModel& costs = problem_.costs;
  costs.test_seconds = bench_.prober.typical_test_seconds();
  if (costs.unit_seconds.empty() && spent.builds > 0)
    costs.build_overhead = spent.build_seconds / double(spent.builds);
  if (!bench_.timeline.is_costly()) costs.build_overhead = 0;
  const double affordable =
      std::max(seconds_for_confirming, share_for_confirming * spent.seconds) / (costs.test_seconds + 1e-3);
  problem_.most_repeats = size_t(evidence_.is_flaky ? most_repeats : std::min(affordable, most_repeats));
  Plan plan = plan_next(problem_, evidence_);
  double& longest = bench_.journal.summary().overhead.longest_plan_seconds;
  longest = std::max(longest, watch.seconds());
  return plan;
}

std::string RouteSearch::describe(const Action& action) const {
  if (const auto* probe = std::get_if<Probe>(&action))
    return "test " + short_id(route_.revisions[probe->position].id);
  const auto* transplant = std::get_if<Transplant>(&action);
  if (transplant == nullptr) return "report what is already known";
  const size_t step = transplant->steps.at(0);
  return fmt::format("{} {} on {}", route_.undoes(step, transplant->base) ? "undo" : "apply",
                     transplant->steps.size() == 1 ? short_id(route_.commit_of(step).id)
                                                   : counted(transplant->steps.size(), "commit"),
                     short_id(route_.revisions[transplant->base].id));
}

bool RouteSearch::has_more_to_build() {
  const Action action = plan().action;
  const auto* probe = std::get_if<Probe>(&action);
  return probe != nullptr && !evidence_.probes.contains(probe->position);
}

void RouteSearch::carry_out(const Transplant& transplant) {
  const Experiment& experiment = evidence_.experiments.emplace_back(
      Transplanter(*bench_.workshop, bench_.prober).run(route_, survey_, transplant));
  const size_t first = transplant.steps[0];
  TransplantRecord record{.base = route_.revisions[transplant.base].id,
                          .undoes = route_.undoes(first, transplant.base),
                          .result = result_name(experiment.result)};
  for (const size_t step : transplant.steps) record.commits.push_back(route_.commit_of(step).id);
  bench_.journal.say(fmt::format("  {}: {}", describe(transplant), record.result));
  if (experiment.result == Experiment::Result::flipped && transplant.steps.size() == 1) {
    bench_.journal.say(fmt::format("Lead, not yet verified: {} {}", short_id(record.commits[0]),
                                   route_.commit_of(first).subject));
  }
  bench_.record.transplants.push_back(std::move(record));
  bench_.journal.save();
}

// The graph knows the link. What else a small build takes, such as archives and Ninja's own start, shows only
// in doing one.
void RouteSearch::learn_overhead(const Cost& before) {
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

// The last checks before a conclusion stands. False if they have changed the evidence.
bool RouteSearch::settle(const Bracket& bracket) {
  Prober& prober = bench_.prober;
  if (evidence_.is_flaky) {
    bench_.record.flaky = bracket.rates;
    prober.set_rates(bracket.rates);
    return true;
  }
  if (bracket.good) return prober.probe(route_.revisions[bracket.bad], Patience::high) == Verdict::bad;
  if (prober.probe(route_.revisions[0]) == Verdict::good) return false;
  if (prober.seeks_hang() && prober.limits().stretch()) {
    bench_.journal.say("No run has finished yet, so the good end gets longer.");
    if (prober.probe(route_.revisions[0], Patience::high) != Verdict::bad) return false;
  }
  // A cell of the matrix that fails at both ends is not the change being sought.
  Reference rest = prober.reference();
  const Outcome at_good_end = prober.observe(route_.revisions[0]).outcome.value_or(Outcome{});
  for (const auto& cell : at_good_end.cells) {
    if (judge(cell, prober.criteria()).verdict != Verdict::good) rest.erase(cell.name);
  }
  if (rest.empty() || rest.size() == prober.reference().size()) return true;
  bench_.journal.note(fmt::format("{} of the matrix did not pass at the good end either, and had no say.",
                                  counted(prober.reference().size() - rest.size(), "cell")));
  bench_.record.failure = rest.begin()->second;
  bench_.record.reproducer = prober.recipe().reproducer(rest.begin()->first);
  prober.set_reference(std::move(rest));
  return false;
}

Bracket RouteSearch::run() {
  // The good end is built only when the search comes to it, but one that is at hand is checked at once.
  if (bench_.strategy == Strategy::halve || bench_.timeline.is_ready(route_.revisions[0]))
    bench_.prober.probe(route_.revisions[0]);
  bool surveyed = false;
  while (true) {
    throw_if_interrupted();
    if (bench_.prober.runs_of(bench_.prober.observe(route_.revisions.back())).failures == 0 &&
        !bench_.prober.is_flaky())
      throw OnlySlow();
    gather_evidence();
    const Bracket bracket = bracket_of(problem_, evidence_);
    const size_t left = bracket.bad + 1 - std::max<size_t>(bracket.first_step(), 1);
    const bool graph_is_new =
        bench_.workshop != nullptr && bench_.workshop->graph() != nullptr && !surveyed_with_graph_;
    if (bench_.strategy == Strategy::plan && left > 2 && (!surveyed || graph_is_new) && has_more_to_build()) {
      bench_.journal.once(bench_.journal.summary().overhead.survey_seconds, [&] { make_problem(true); });
      surveyed = true;
    }

    const Cost before = bench_.journal.summary().cost;
    const Action action = plan().action;
    bench_.journal.set_heading(fmt::format(
        "{} left, {}", counted(left, bench_.workshop == nullptr ? "release" : "commit"), describe(action)));
    if (const auto* probe = std::get_if<Probe>(&action)) {
      if (evidence_.probes.contains(probe->position)) bench_.prober.repeat(route_.revisions[probe->position]);
      bench_.prober.probe(route_.revisions[probe->position]);
    } else if (const auto* transplant = std::get_if<Transplant>(&action)) {
      carry_out(*transplant);
      learn_overhead(before);
    } else {
      bench_.journal.set_heading("confirming");
      if (settle(std::get<Bracket>(action))) return std::get<Bracket>(action);
    }
  }
}

PlanRecord RouteSearch::preview() {
  gather_evidence();
  const bool bad_end_is_known = evidence_.probes.contains(route_.last());
  bench_.journal.once(bench_.journal.summary().overhead.survey_seconds,
                      [&] { make_problem(bad_end_is_known); });
  const bool is_built = !evidence_.built.empty();
  evidence_.built.insert(route_.last());
  const Plan next = plan();
  const Forecast expected = forecast(problem_, evidence_);
  PlanRecord record{.commits = route_.last(),
                    .next = bad_end_is_known ? describe(next.action)
                                             : "test the bad end, " + short_id(route_.revisions.back().id),
                    .probes = expected.probes + (bad_end_is_known ? 0 : 1),
                    .transplants = expected.transplants};
  if (!problem_.costs.unit_seconds.empty())
    record.seconds = expected.seconds + (is_built ? 0 : problem_.costs.full_build());

  const std::vector<double> belief = belief_of(problem_, evidence_);
  std::multimap<double, size_t, std::greater<>> likeliest;
  for (size_t step = 1; step <= route_.last(); ++step) likeliest.emplace(belief[step], step);
  for (const auto& [chance, step] : likeliest) {
    if (chance <= 0 || record.suspects.size() == suspects_shown) break;
    record.suspects.push_back({route_.commit_of(step).id, route_.commit_of(step).subject, chance,
                               reasons_from(survey_.clues[step])});
  }
  return record;
}

}  // namespace bisect
