#include "bisect/search/planner.h"

#include <algorithm>
#include <cmath>

#include "bisect/search/belief.h"
#include "bisect/search/noise.h"
#include "bisect/search/transplant_choice.h"

namespace bisect {
namespace {

// The culprit and its parent must be built in the end, so building a likely one now is mostly no extra cost.
constexpr double credit_for_verifying = 0.9;

// What a fresh checkout and an empty build folder add to a build of LLVM, as a share of a whole one.
constexpr double share_for_starting_afresh = 0.05;

constexpr double confidence_to_go_on = 0.8;

// Beside costly builds, certainty is cheap. Without them it is a good part of the search, and less of it
// does for a test that is known to err now and then, where the rates, and so the confidence, are well
// measured.
double confidence_sought(const Problem& problem, const Evidence& evidence, const FailureRates& rates) {
  const bool is_mildly_flaky = evidence.is_flaky && rates.when_bad - rates.when_good > 0.8;
  return problem.costs.build_overhead == 0 && is_mildly_flaky ? 0.985 : 0.9995;
}

// A run of untested positions, between two tested ones or the start of the route and one.
struct Gap {
  size_t first = 0;
  size_t last = 0;
  const Sighting* below = nullptr;
  const Sighting* above = nullptr;

  [[nodiscard]] static bool blocks(const Sighting* side) {
    return side != nullptr && !is_decisive(side->verdict);
  }
  [[nodiscard]] bool is_inside_stretch() const {
    return blocks(below) && blocks(above) && below->obstacle == above->obstacle;
  }

  // Broken stretches come in all lengths, so the chance of having left one grows with the log of the
  // distance.
  [[nodiscard]] double chance_testable(size_t position) const {
    const auto beyond = [&](size_t distance) {
      return std::log(2.0 + double(distance)) / std::log(3.0 + double(last - first));
    };
    return (blocks(below) ? beyond(position - first) : 1) * (blocks(above) ? beyond(last - position) : 1);
  }
};

std::vector<Gap> gaps_in(const Bracket& bracket, const Evidence& evidence) {
  static const Sighting bad_end{Verdict::bad};
  std::vector<Gap> gaps;
  Gap gap{.first = bracket.first_step()};
  const auto close_at = [&](size_t position, const Sighting* sighting) {
    if (position > gap.first) gaps.push_back({gap.first, position - 1, gap.below, sighting});
    gap = {.first = position + 1, .below = sighting};
  };
  for (auto probe = evidence.probes.lower_bound(gap.first); probe != evidence.probes.lower_bound(bracket.bad);
       ++probe) {
    close_at(probe->first, &probe->second);
  }
  close_at(bracket.bad, &bad_end);
  return gaps;
}

// Once both edges of a stretch are known, a few probes go to the middle of its widest gaps.
std::optional<size_t> look_inside(const Problem& problem, const Bracket& bracket, const Evidence& evidence,
                                  const std::vector<Gap>& gaps) {
  if (gaps.empty()) return std::nullopt;
  size_t untested = 0;
  for (const auto& gap : gaps) untested += gap.last - gap.first + 1;
  const Gap& widest = *std::max_element(gaps.begin(), gaps.end(),
                                        [](auto& a, auto& b) { return a.last - a.first < b.last - b.first; });
  const size_t span = bracket.bad - bracket.first_step();
  const bool is_short = span <= 2 * problem.patience;
  const bool is_sampled =
      (widest.last - widest.first + 1) * problem.patience <= span || span - untested >= 8 * problem.patience;
  for (const size_t position : evidence.ready) {
    if (position >= bracket.first_step() && position < bracket.bad && !evidence.probes.contains(position))
      return position;
  }
  return is_short || !is_sampled ? std::optional((widest.first + widest.last) / 2) : std::nullopt;
}

class ProbePrices {
 public:
  ProbePrices(const Problem& problem, const Evidence& evidence, size_t first, size_t last)
      : costs_(problem.costs),
        ready_(evidence.ready),
        first_(first),
        compiling_(costs_.compile_seconds(evidence.built, first, last)) {}

  [[nodiscard]] double compiling(size_t position) const { return compiling_[position - first_]; }
  double operator()(size_t position) const {
    return (ready_.contains(position) ? 0 : costs_.build_overhead + compiling_[position - first_]) +
           costs_.test_seconds + 1e-3;
  }

 private:
  const CostModel& costs_;
  const std::set<size_t>& ready_;
  size_t first_;
  std::vector<double> compiling_;
};

// A first clean build costs a whole one, which verifying would have to spend later if the answer is here. So
// it pays when that chance outweighs what an incremental build would save now, which for a far revision is
// next to nothing. Beside a first, only the fresh checkout and configuration are at stake.
bool pays_to_build_cleanly(const Problem& problem, const Evidence& evidence,
                           const std::vector<double>& belief, size_t position, double compiling) {
  if (evidence.is_flaky || evidence.ready.contains(position)) return false;
  const double full = problem.costs.full_build();
  const double overhead = share_for_starting_afresh * full;
  const double beside_first = (evidence.clean.contains(position - 1) ? belief[position] : 0) +
                              (evidence.clean.contains(position + 1) ? belief[position + 1] : 0);
  const double chance = belief[position] + belief[position + 1];
  return chance > 0.99 || beside_first > 0.5 || beside_first * (compiling + overhead) > overhead ||
         chance * full > full - compiling + overhead;
}

Plan plan_on_verdicts(const Problem& problem, const Evidence& evidence) {
  const Bracket bracket = bracket_of(problem, evidence);
  const std::vector<Gap> gaps = gaps_in(bracket, evidence);
  if (gaps.empty()) return {bracket};

  const std::vector<double> belief = belief_of(problem, evidence);
  const size_t first = bracket.first_step();
  const ProbePrices seconds_at(problem, evidence, first, bracket.bad);

  std::optional<Plan> best;
  double best_rate = -1;
  double chance_bad = 0;  // that the culprit is at or before `summed - 1`
  size_t summed = first;
  for (const Gap& gap : gaps) {
    if (gap.is_inside_stretch()) continue;
    for (size_t position = gap.first; position <= gap.last; ++position) {
      while (summed <= position) chance_bad += belief[summed++];
      const double verifies = belief[position] + belief[position + 1];
      const double rate = entropy(chance_bad) * gap.chance_testable(position) /
                          (seconds_at(position) * (1 - credit_for_verifying * verifies *
                                                           (seconds_at.compiling(position) > 0 ? 1 : 0.01)));
      // With nothing left to learn, the likeliest step is what remains to be verified.
      if (rate + 1e-12 * verifies <= best_rate) continue;
      best_rate = rate + 1e-12 * verifies;
      best = {Probe{position}, seconds_at(position)};
    }
  }
  if (!best) {
    const auto position = look_inside(problem, bracket, evidence, gaps);
    return position ? Plan{Probe{*position}, seconds_at(*position)} : Plan{bracket};
  }
  auto& probe = std::get<Probe>(best->action);
  probe.is_clean =
      pays_to_build_cleanly(problem, evidence, belief, probe.position, seconds_at.compiling(probe.position));
  const auto transplant = evidence.is_flaky ? std::nullopt : choose_transplant(problem, evidence, belief);
  return transplant && transplant->bits / transplant->seconds > best_rate
             ? Plan{transplant->transplant, transplant->seconds}
             : *best;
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

// Clues only order the search, and must not add to the confidence in its result. The user's word does.
std::vector<double> prior_for_confidence(const Problem& problem, Evidence evidence) {
  std::erase_if(evidence.probes, [](const auto& probe) { return !probe.second.is_given; });
  const Bracket given = bracket_of(problem, evidence);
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

size_t quantile_of(const std::vector<double>& chances, double share) {
  size_t step = 0;
  for (double passed = chances[0]; passed < share && step + 1 < chances.size();) passed += chances[++step];
  return step;
}

Bracket with_confidence(Bracket bracket, const NoisyBelief& belief) {
  bracket.confidence = 0;
  for (size_t step = bracket.first_step(); step <= bracket.bad; ++step)
    bracket.confidence += belief.steps[step];
  bracket.rates = belief.rates;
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
  if (!evidence.is_flaky) return {bracket};
  const double tail = (1 - confidence_sought(problem, evidence, belief.rates)) / 2;
  return {with_confidence(bracket_of(problem, relabelled(evidence, quantile_of(belief.steps, tail),
                                                         quantile_of(belief.steps, 1 - tail))),
                          belief)};
}

Forecast forecast(const Problem& problem, const Evidence& evidence) {
  constexpr int samples = 5;
  const std::vector<double> belief = belief_of(problem, evidence);
  Forecast mean;
  for (int sample = 0; sample < samples; ++sample) {
    const size_t culprit = quantile_of(belief, (sample + 0.5) / samples);
    Evidence imagined = evidence;
    for (Plan plan = plan_on_verdicts(problem, imagined); !std::holds_alternative<Bracket>(plan.action);
         plan = plan_on_verdicts(problem, imagined)) {
      mean.seconds += plan.seconds / samples;
      if (const auto* probe = std::get_if<Probe>(&plan.action)) {
        mean.probes += 1.0 / samples;
        imagined.probes[probe->position] = {probe->position >= culprit ? Verdict::bad : Verdict::good};
        imagined.built.insert(probe->position);
        continue;
      }
      mean.transplants += 1.0 / samples;
      const auto& transplant = std::get<Transplant>(plan.action);
      Experiment& experiment = imagined.experiments.emplace_back(Experiment{.base = transplant.base});
      for (const size_t step : transplant.steps) experiment.steps[step] = problem.movable[step].fit;
      experiment.result =
          experiment.steps.contains(culprit) ? Experiment::Result::flipped : Experiment::Result::unchanged;
    }
  }
  return mean;
}

}  // namespace bisect
