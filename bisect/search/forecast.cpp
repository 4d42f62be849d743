#include "bisect/search/forecast.h"

#include <algorithm>

#include "bisect/search/belief.h"
#include "bisect/search/next_action.h"
#include "bisect/search/probe_prices.h"
#include "bisect/search/repeats.h"

namespace bisect {
namespace {

// Prices come from one timed build, and a machine's speed drifts.
constexpr double room_for_error = 1.5;

// Where commits can be moved, that spares about half of the probes.
constexpr double share_left_by_transplants = 0.5;

// The second side of a proof configures and preprocesses everything, whatever it then compiles.
constexpr double share_for_second_side = 0.2;

}  // namespace

Forecast forecast(const Problem& problem, const Evidence& evidence) {
  constexpr int samples = 5;
  const std::vector<double> belief = belief_of(problem, evidence);
  Forecast mean;
  for (int sample = 0; sample < samples; ++sample) {
    const size_t culprit = quantile_of(belief, (sample + 0.5) / samples);
    Evidence imagined = evidence;
    for (Plan plan = plan_on_verdicts(problem, imagined); !std::holds_alternative<Bracket>(plan.action);
         plan = plan_on_verdicts(problem, imagined)) {
      if (const auto* probe = std::get_if<Probe>(&plan.action)) {
        mean.probes += 1.0 / samples;
        enter_probe(imagined, plan);
        imagined.probes[probe->position] = {probe->position >= culprit ? Verdict::bad : Verdict::good};
        imagined.built.insert(probe->position);
        continue;
      }
      mean.transplants += 1.0 / samples;
      const auto& transplant = std::get<Transplant>(plan.action);
      Experiment experiment{.base = transplant.base};
      for (const auto& [step, move] : transplant.moves) experiment.steps[step] = move.fit;
      const bool flips = experiment.steps.contains(culprit) && experiment.steps.at(culprit) > Fit::partial;
      experiment.result = flips ? Experiment::Result::flipped : Experiment::Result::unchanged;
      enter_transplant(imagined, plan, std::move(experiment));
    }
  }
  return mean;
}

TimeLeft time_left(const Problem& problem, const Evidence& evidence, const Plan& next, bool verifies) {
  const CostModel& costs = problem.costs;
  const Bracket bracket = bracket_of(problem, evidence);
  const bool has_clean_end =
      evidence.clean.contains(bracket.bad) || evidence.clean.contains(bracket.first_step() - 1);
  const double whole_build = costs.full_build() + costs.more_seconds_when_clean + costs.build_overhead;
  const double clean_pair = 2 * (whole_build + double(runs_for(Doubt::may_be_flaky)) * costs.test_seconds);
  TimeLeft time{
      std::max(next.seconds, verifies && !has_clean_end ? whole_build : 0) / room_for_error,
      (std::max(next.seconds, next.most_seconds_left) + (verifies ? clean_pair : 0)) * room_for_error};

  const std::vector<double> belief = belief_of(problem, evidence);
  const size_t likeliest = size_t(std::max_element(belief.begin(), belief.end()) - belief.begin());
  const double share_edited =
      costs.full_build() > 0 ? costs.seconds_for(costs.step_files[likeliest]) / costs.full_build() : 0;
  const double first_side =
      verifies ? whole_build : ProbePrices(problem, evidence, likeliest, likeliest)(likeliest);
  const double second_side = verifies ? std::min(1.0, share_for_second_side + share_edited) * whole_build
                                      : share_edited * costs.full_build() + costs.build_overhead;
  const double finding = next.likely_seconds_left * (problem.moves.empty() ? 1 : share_left_by_transplants);
  const bool has_first_side =
      verifies && evidence.clean.contains(likeliest) != evidence.clean.contains(likeliest - 1);
  time.likely = std::clamp(finding + (has_first_side ? 0 : first_side) + second_side, time.least, time.most);
  return time;
}

}  // namespace bisect
