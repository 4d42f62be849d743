#include "bisect/search/noise.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "bisect/search/belief.h"

namespace bisect {
namespace {

struct GridPoint {
  FailureRates rates;
  double prior;
};

constexpr std::array<GridPoint, 17> rate_grid{{
    {{1, 0}, 0.7},
    // A bug that does not always show.
    {{0.9, 0}, 0.02},
    {{0.7, 0}, 0.022},
    {{0.5, 0}, 0.025},
    {{0.3, 0}, 0.028},
    {{0.15, 0}, 0.01},
    {{0.06, 0}, 0.003},
    // A test that also fails without it.
    {{0.95, 0.05}, 0.14},
    {{0.87, 0.13}, 0.014},
    {{1, 0.05}, 0.008},
    {{1, 0.25}, 0.003},
    {{0.7, 0.05}, 0.005},
    {{0.7, 0.3}, 0.006},
    {{0.5, 0.05}, 0.004},
    {{0.5, 0.15}, 0.006},
    {{0.3, 0.03}, 0.003},
    {{0.3, 0.1}, 0.003},
}};

double log_chance(const Runs& runs, double rate) {
  const auto term = [](size_t count, double chance) {
    return count == 0 ? 0 : double(count) * (chance > 0 ? std::log(chance) : -1e4);
  };
  return term(runs.failures, rate) + term(runs.passes, 1 - rate);
}

// The steps between two tested positions, which no run so far tells apart.
struct Segment {
  size_t first = 0;
  size_t last = 0;
  double prior = 0;
  double chance = 0;
  FailureRates rates;  // their means, were the culprit here
};

std::vector<Segment> weigh_segments(const std::vector<double>& prior, const std::map<size_t, Runs>& runs) {
  std::vector<Segment> segments;
  std::vector<std::array<double, rate_grid.size()>> logs;
  std::array<double, rate_grid.size()> log{};
  for (size_t g = 0; g < rate_grid.size(); ++g) {
    for (const auto& [position, seen] : runs) log[g] += log_chance(seen, rate_grid[g].rates.when_bad);
  }
  // Each tested position that the culprit moves past turns from bad to good.
  size_t first = 0;
  for (const auto& [position, seen] : runs) {
    const auto at = [&](size_t step) { return prior.begin() + static_cast<std::ptrdiff_t>(step); };
    segments.push_back({first, position, std::accumulate(at(first), at(position + 1), 0.0)});
    logs.push_back(log);
    for (size_t g = 0; g < rate_grid.size(); ++g) {
      log[g] +=
          log_chance(seen, rate_grid[g].rates.when_good) - log_chance(seen, rate_grid[g].rates.when_bad);
    }
    first = position + 1;
  }

  double highest = -1e300;
  for (const auto& row : logs) highest = std::max(highest, *std::max_element(row.begin(), row.end()));
  double total = 0;
  for (size_t s = 0; s < segments.size(); ++s) {
    Segment& segment = segments[s];
    FailureRates sums{0, 0};
    for (size_t g = 0; g < rate_grid.size(); ++g) {
      const double weight = rate_grid[g].prior * segment.prior * std::exp(logs[s][g] - highest) + 1e-300;
      segment.chance += weight;
      sums = {sums.when_bad + weight * rate_grid[g].rates.when_bad,
              sums.when_good + weight * rate_grid[g].rates.when_good};
    }
    segment.rates = {sums.when_bad / segment.chance, sums.when_good / segment.chance};
    total += segment.chance;
  }
  for (auto& segment : segments) segment.chance /= total;
  return segments;
}

}  // namespace

NoisyBelief noisy_belief(const std::vector<double>& prior, const std::map<size_t, Runs>& runs) {
  const std::vector<Segment> segments = weigh_segments(prior, runs);
  NoisyBelief belief{std::vector<double>(prior.size()), std::vector<double>(prior.size()), {0, 0}};
  // For a run at the position being visited: the chance that it fails, and its entropy given the culprit.
  double fails = 0;
  double noise = 0;
  for (const auto& segment : segments) {
    belief.rates = {belief.rates.when_bad + segment.chance * segment.rates.when_bad,
                    belief.rates.when_good + segment.chance * segment.rates.when_good};
    fails += segment.chance * segment.rates.when_good;
    noise += segment.chance * entropy(segment.rates.when_good);
  }
  for (const auto& segment : segments) {
    const double more_noise = entropy(segment.rates.when_bad) - entropy(segment.rates.when_good);
    for (size_t step = segment.first; step <= segment.last; ++step) {
      const double chance = belief.steps[step] = segment.chance * prior[step] / segment.prior;
      fails += chance * (segment.rates.when_bad - segment.rates.when_good);
      noise += chance * more_noise;
      belief.bits[step] = entropy(fails) - noise;
    }
  }
  return belief;
}

}  // namespace bisect
