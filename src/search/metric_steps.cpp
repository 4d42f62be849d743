#include "src/search/metric_steps.h"

#include "src/search/narrow.h"

namespace bisect {
namespace {

constexpr int most_dead_ends = 4;

struct StepFinder {
  Meter& meter;
  MetricComparer comparer;
  size_t last;
  MetricResult result;
  std::map<size_t, Sighting> obstacles;
  int dead_ends = 0;

  Bracket narrow_between(size_t low, size_t high, const Effect& effect) {
    // The comparer samples until it is sure, so its answers need no repeats on top.
    DirectOracle nearer_end(DirectOracle::Answers::are_final, between(low, high),
                            [&](size_t position) -> Sighting {
                              if (auto obstacle = meter.obstacle_at(position))
                                return obstacles[position] = *obstacle;
                              for (const auto& [other, sighting] : nearer_end.known.probes) {
                                if (is_decisive(sighting.verdict) && meter.same_binaries(position, other))
                                  return {sighting.verdict};
                              }
                              return {comparer.side_of(low, position, high, effect)};
                            });
    nearer_end.known.probes.insert(obstacles.begin(), obstacles.end());
    nearer_end.update_costs = [&](Problem& problem, Evidence& evidence) { meter.update(problem, evidence); };
    for (size_t position = low + 1; position < high; ++position) {
      if (meter.has_samples({low, position, high})) nearer_end.test({position});
    }
    return narrow({.prior = std::vector<double>(last + 1, 1)}, nearer_end);
  }

  void find_steps(size_t low, size_t high, const Effect& effect) {
    result.gave_up |= dead_ends >= most_dead_ends;
    if (dead_ends >= most_dead_ends) return;
    const Bracket bracket = narrow_between(low, high, effect);
    const Comparison step = comparer.compare(bracket.good.value(), bracket.bad);
    if (step.differs) result.steps.push_back({bracket, step.effect});
    dead_ends += step.differs ? 0 : 1;
    for (const auto& [from, to] : {std::pair(low, *bracket.good), std::pair(bracket.bad, high)}) {
      const Comparison rest = from == to ? Comparison{} : comparer.compare(from, to);
      if (rest.differs) find_steps(from, to, rest.effect);
    }
  }
};

}  // namespace

MetricResult search_metric(Meter& meter, size_t last, double least_effect) {
  const Comparison ends = MetricComparer(meter, least_effect, 0).compare(0, last);
  StepFinder finder{meter, {meter, least_effect, ends.effect.change}, last, {ends.effect, ends.differs}};
  if (ends.differs) finder.find_steps(0, last, ends.effect);
  MetricResult& result = finder.result;
  std::sort(result.steps.begin(), result.steps.end(),
            [](auto& a, auto& b) { return a.bracket.bad < b.bracket.bad; });
  result.gave_up |= ends.differs && result.steps.empty();
  return result;
}

}  // namespace bisect
