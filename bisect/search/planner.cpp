#include "bisect/search/planner.h"

#include <algorithm>

#include "bisect/search/belief.h"
#include "bisect/search/gaps.h"
#include "bisect/search/next_action.h"
#include "bisect/search/noise.h"
#include "bisect/search/probe_prices.h"

namespace bisect {
namespace {

constexpr double confidence_to_go_on = 0.8;
constexpr double most_confidence_from_clues = 0.99;

// Beside costly builds, certainty is cheap. Without them it is a good part of the search, and less of it
// does for a test that is known to err now and then, where the rates, and so the confidence, are well
// measured.
double confidence_sought(const Problem& problem, const Evidence& evidence, const FailureRates& rates) {
  const bool is_mildly_flaky = evidence.is_flaky && rates.when_bad - rates.when_good > 0.8;
  return problem.costs.build_overhead == 0 && is_mildly_flaky ? 0.985 : 0.9995;
}

// Until the test is known to be flaky, an earlier change of verdict is taken to be another change, not noise.
std::map<size_t, Runs> runs_that_count(const Problem& problem, const Evidence& evidence) {
  const size_t first = bracket_of(problem, evidence).first_step();
  std::map<size_t, Runs> runs{{problem.last(), {}}};
  for (const auto& [position, sighting] : evidence.probes) {
    if (is_decisive(sighting.verdict) &&
        (evidence.is_flaky || position >= first || sighting.verdict == Verdict::good))
      runs[position] = sighting.is_given ? Runs{} : sighting.runs;
  }
  return runs;
}

Evidence without_tested_verdicts(Evidence evidence) {
  std::erase_if(evidence.probes, [](const auto& probe) { return !probe.second.is_given; });
  return evidence;
}

// Clues must never spare a test its repeats, so they are left out here. The user's word counts.
std::vector<double> prior_for_confidence(const Problem& problem, const Evidence& evidence) {
  const Bracket given = bracket_of(problem, without_tested_verdicts(evidence));
  std::vector<double> prior(problem.prior.size(), 1e-100);
  for (size_t step = given.first_step(); step <= given.bad; ++step) prior[step] = 1;
  return prior;
}

// The evidence as it would be if the culprit lay in the steps from `low` to `high`; positions among them are
// left out.
Evidence relabelled(Evidence evidence, size_t low, size_t high) {
  std::erase_if(evidence.probes, [&](const auto& probe) {
    return is_decisive(probe.second.verdict) && probe.first >= low && probe.first < high;
  });
  for (auto& [position, sighting] : evidence.probes) {
    if (is_decisive(sighting.verdict)) sighting.verdict = position >= high ? Verdict::bad : Verdict::good;
  }
  evidence.experiments.clear();
  return evidence;
}

Bracket with_confidence(Bracket bracket, const NoisyBelief& belief) {
  bracket.confidence = 0;
  for (size_t step = bracket.first_step(); step <= bracket.bad; ++step)
    bracket.confidence += belief.steps[step];
  bracket.rates = belief.rates;
  return bracket;
}

// For when no run can be repeated. Judged by the runs alone, a search that went straight to one commit in
// thousands looks more like a stray verdict than like the lead that it followed.
Bracket with_credit_for_clues(Bracket bracket, const Problem& problem, const Evidence& evidence) {
  std::vector<double> prior = belief_of(problem, without_tested_verdicts(evidence));
  for (double& chance : prior) chance = std::max(chance, 1e-100);
  const double with_clues =
      with_confidence(bracket, noisy_belief(prior, runs_that_count(problem, evidence))).confidence;
  bracket.confidence = std::max(bracket.confidence, std::min(with_clues, most_confidence_from_clues));
  return bracket;
}

Plan most_telling_run(const Problem& problem, const Evidence& evidence, const NoisyBelief& belief) {
  const ProbePrices seconds_at(problem, evidence, 0, problem.last());
  Plan best;
  double best_rate = -1;
  const auto weigh = [&](size_t position, double chance_testable) {
    const double rate = belief.bits[position] * chance_testable / seconds_at(position);
    if (rate > best_rate)
      std::tie(best_rate, best) = std::pair(rate, Plan{Probe{position}, seconds_at(position)});
  };
  for (const auto& [position, runs] : runs_that_count(problem, evidence)) {
    if (!evidence.probes.contains(position) || !evidence.probes.at(position).is_given) weigh(position, 1);
  }
  for (const Gap& gap : evidence.is_flaky ? gaps_in({.bad = problem.last()}, evidence) : std::vector<Gap>{}) {
    for (size_t position = gap.first; position <= gap.last && !gap.is_inside_stretch(); ++position)
      weigh(position, gap.chance_testable(position));
  }
  return best;
}

}  // namespace

Plan plan_next(const Problem& problem, const Evidence& evidence) {
  const bool may_repeat = evidence.repeats < problem.most_repeats;
  const auto next = evidence.is_flaky ? std::nullopt : std::optional(plan_on_verdicts(problem, evidence));
  const bool goes_on = next && !std::holds_alternative<Bracket>(next->action);
  if (goes_on && 2 * evidence.repeats >= problem.most_repeats) return *next;
  const NoisyBelief belief =
      noisy_belief(prior_for_confidence(problem, evidence), runs_that_count(problem, evidence));
  if (goes_on) {
    // One wrong answer sends the rest of the search after it, so a verdict that much rests on is checked
    // early.
    const Bracket so_far = with_confidence(bracket_of(problem, evidence), belief);
    return so_far.confidence < confidence_to_go_on ? most_telling_run(problem, evidence, belief) : *next;
  }
  const size_t median = quantile_of(belief.steps, 0.5);
  const Evidence likeliest = evidence.is_flaky ? relabelled(evidence, median, median) : evidence;
  const Bracket bracket = with_confidence(bracket_of(problem, likeliest), belief);
  if (bracket.confidence >= confidence_sought(problem, evidence, belief.rates)) {
    Plan plan = plan_on_verdicts(problem, likeliest);
    return std::holds_alternative<Bracket>(plan.action) ? Plan{bracket} : plan;
  }
  if (may_repeat) return most_telling_run(problem, evidence, belief);
  if (!evidence.is_flaky) return {with_credit_for_clues(bracket, problem, evidence)};
  const double tail = (1 - confidence_sought(problem, evidence, belief.rates)) / 2;
  return {with_confidence(bracket_of(problem, relabelled(evidence, quantile_of(belief.steps, tail),
                                                         quantile_of(belief.steps, 1 - tail))),
                          belief)};
}

}  // namespace bisect
