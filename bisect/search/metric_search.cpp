#include "bisect/search/metric_search.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "bisect/search/planner.h"
#include "bisect/search/ranks.h"

namespace bisect {
namespace {

// The test is looked at again as rounds come in, so these are stricter than they would be for one look.
constexpr double z_to_differ = 3.4;
constexpr double z_to_take_sides = 2.7;
constexpr double z_of_interval = 1.96;

constexpr size_t first_rounds = 5;  // as many equal values make a metric exact
constexpr double default_least_effect = 0.01;
constexpr double least_share_of_exact_change = 0.1;
constexpr double negligible_share = 0.05;  // of the whole change; no more samples are spent on ruling it out
constexpr int most_dead_ends = 4;

bool is_constant(const Samples& samples) {
  return std::all_of(samples.begin(), samples.end(), [](const std::vector<double>& series) {
    return std::adjacent_find(series.begin(), series.end(), std::not_equal_to<>()) == series.end();
  });
}

std::vector<double> weighted_by_round(const Samples& samples, const std::vector<double>& weights) {
  std::vector<double> sums(samples[0].size());
  for (size_t round = 0; round < sums.size(); ++round) {
    for (size_t i = 0; i < weights.size(); ++i) sums[round] += weights[i] * samples[i][round];
  }
  return sums;
}

class StepFinder {
 public:
  StepFinder(Meter& meter, double least_effect) : meter_(meter), least_effect_(least_effect) {}

  MetricResult run(size_t last) {
    const Comparison ends = compare(0, last);
    result_ = {.ends = ends.effect, .ends_differ = ends.differs};
    if (ends.differs) find_steps(0, last, ends.effect);
    std::sort(result_.steps.begin(), result_.steps.end(),
              [](auto& a, auto& b) { return a.bracket.bad < b.bracket.bad; });
    result_.gave_up = result_.gave_up || (ends.differs && result_.steps.empty());
    return result_;
  }

 private:
  struct Comparison {
    Effect effect;
    bool differs = false;
  };

  Samples sample_until(const std::vector<size_t>& positions,
                       const std::function<bool(const Samples&)>& decided) {
    for (size_t rounds = first_rounds;; rounds += std::max<size_t>(3, rounds / 4)) {
      const size_t most = meter_.most_rounds();
      Samples samples = meter_.samples(positions, std::min(rounds, most));
      if (is_constant(samples) || decided(samples) || rounds >= most) return samples;
    }
  }

  // An exact metric such as code size moves a little at most commits, so a step must be a fair part of the
  // whole.
  [[nodiscard]] double least_change(double value, bool is_exact) const {
    if (least_effect_ > 0) return least_effect_ * std::abs(value);
    const double least = default_least_effect * std::abs(value);
    return is_exact ? std::min(least, least_share_of_exact_change * std::abs(result_.ends.change)) : least;
  }

  [[nodiscard]] Comparison comparison_of(const Samples& samples) const {
    const std::vector<double> differences = weighted_by_round(samples, {-1, 1});
    const bool is_exact = is_constant(samples);
    const Shift shift = is_exact ? Shift{differences[0], differences[0], differences[0]}
                                 : shift_of(differences, z_of_interval);
    const double z = std::abs(signed_rank_z(differences));
    const Effect effect{median_of(samples[0]),
                        median_of(samples[1]),
                        shift.estimate,
                        shift.low,
                        shift.high,
                        differences.size(),
                        is_exact ? 0 : std::erfc(z / std::sqrt(2.0))};
    return {effect, (is_exact || z >= z_to_differ) && shift.estimate != 0 &&
                        std::abs(shift.estimate) >= least_change(effect.before, is_exact)};
  }

  Comparison compare(size_t low, size_t high) {
    if (meter_.same_binaries(low, high)) return {};
    return comparison_of(sample_until({low, high}, [&](const Samples& samples) {
      const Comparison now = comparison_of(samples);
      const Shift wide = shift_of(weighted_by_round(samples, {-1, 1}), z_to_take_sides);
      return now.differs ||
             std::max(-wide.low, wide.high) <= std::max(least_change(now.effect.before, false),
                                                        negligible_share * std::abs(result_.ends.change));
    }));
  }

  Sighting side_of(size_t low, size_t position, size_t high, const Effect& effect, const Evidence& evidence) {
    if (auto obstacle = meter_.obstacle_at(position)) return obstacles_[position] = *obstacle;
    for (const auto& [other, sighting] : evidence.probes) {
      if (is_decisive(sighting.verdict) && meter_.same_binaries(position, other)) return sighting;
    }
    const auto lean = [](const Samples& samples) {
      return signed_rank_z(weighted_by_round(samples, {-1, 2, -1}));
    };
    const Samples samples = sample_until({low, position, high}, [&](const Samples& so_far) {
      return std::abs(lean(so_far)) >= z_to_take_sides;
    });
    return {lean(samples) * effect.change > 0 ? Verdict::bad : Verdict::good};
  }

  Bracket narrow(size_t low, size_t high, const Effect& effect) {
    Evidence evidence{.probes = obstacles_};
    evidence.probes[low] = {Verdict::good};
    evidence.probes[high] = {Verdict::bad};
    for (size_t position = low + 1; position < high; ++position) {
      if (meter_.has_samples({low, position, high}))
        evidence.probes[position] = side_of(low, position, high, effect, evidence);
    }
    while (true) {
      const Action action = plan_next(meter_.problem(evidence), evidence).action;
      if (const auto* bracket = std::get_if<Bracket>(&action)) return *bracket;
      const size_t position = std::get<Probe>(action).position;
      evidence.probes[position] = side_of(low, position, high, effect, evidence);
    }
  }

  void find_steps(size_t low, size_t high, const Effect& effect) {
    if (dead_ends_ >= most_dead_ends) {
      result_.gave_up = true;
      return;
    }
    const Bracket bracket = narrow(low, high, effect);
    if (const Comparison step = compare(bracket.good.value(), bracket.bad); step.differs) {
      result_.steps.push_back({bracket, step.effect});
    } else {
      ++dead_ends_;
    }
    for (const auto& [from, to] : {std::pair(low, *bracket.good), std::pair(bracket.bad, high)}) {
      if (from == to) continue;
      if (const Comparison rest = compare(from, to); rest.differs) find_steps(from, to, rest.effect);
    }
  }

  Meter& meter_;
  double least_effect_;
  MetricResult result_;
  std::map<size_t, Sighting> obstacles_;
  int dead_ends_ = 0;
};

}  // namespace

MetricResult search_metric(Meter& meter, size_t last, double least_effect) {
  return StepFinder(meter, least_effect).run(last);
}

}  // namespace bisect
