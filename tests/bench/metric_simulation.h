// The metric search against a noisy number. Shared by the benchmark and the unit tests.
#pragma once

#include <random>

#include "src/search/metric_steps.h"

namespace bisect {

// The value is 1, times each step's factor from that step on, with normal noise.
class SimulatedMeter : public Meter {
 public:
  SimulatedMeter(std::map<size_t, double> steps, double noise, unsigned seed)
      : steps_(std::move(steps)), noise_(noise), rng_(seed) {}

  std::optional<Sighting> obstacle_at(size_t position) override {
    built.insert(position);
    return broken.contains(position) ? std::optional(Sighting{Verdict::unbuildable}) : std::nullopt;
  }

  Samples samples(const std::vector<size_t>& positions, size_t rounds) override {
    Samples& series = taken_[positions];
    series.resize(positions.size());
    while (series[0].size() < rounds) {
      for (size_t i = 0; i < positions.size(); ++i) series[i].push_back(take(positions[i]));
    }
    Samples first = series;
    for (auto& values : first) values.resize(rounds);
    return first;
  }

  std::set<size_t> broken;
  std::set<size_t> built;
  size_t runs = 0;
  double drift = 0;  // of the machine, for each run

 private:
  double take(size_t position) {
    double value = 1 + drift * double(++runs);
    for (const auto& [step, factor] : steps_) value *= step <= position ? factor : 1;
    return value * (1 + noise_ * std::normal_distribution()(rng_));
  }

  std::map<size_t, double> steps_;
  double noise_;
  std::mt19937 rng_;
  std::map<std::vector<size_t>, Samples> taken_;
};

// Shares of the trials, and means over them.
struct MetricFigures {
  double found = 0;    // the planted step
  double blamed = 0;   // any other commit
  double covered = 0;  // the interval holds the true change
  double runs = 0;
  double builds = 0;
};

inline MetricFigures simulate_metric(size_t commits, double factor, double noise, unsigned trials) {
  MetricFigures mean;
  for (unsigned seed = 0; seed < trials; ++seed) {
    const size_t culprit = 1 + std::mt19937(~seed)() % commits;
    SimulatedMeter meter({{culprit, factor}}, noise, seed);
    bool blamed = false;
    for (const auto& [bracket, effect] : search_metric(meter, commits, 0).steps) {
      const bool is_right = factor != 1 && bracket.bad == culprit;
      blamed = blamed || !is_right;
      mean.found += is_right ? 1.0 / trials : 0;
      mean.covered += is_right && effect.low <= factor - 1 && factor - 1 <= effect.high ? 1.0 / trials : 0;
    }
    mean.blamed += blamed ? 1.0 / trials : 0;
    mean.runs += double(meter.runs) / trials;
    mean.builds += double(meter.built.size() + 2) / trials;
  }
  return mean;
}

}  // namespace bisect
