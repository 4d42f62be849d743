// Takes a metric's samples on a route, and stores each round before the next.
#pragma once

#include "bisect/search/metric_search.h"
#include "src/driver/route_problem.h"

namespace bisect {

class Sampler : public Meter {
 public:
  Sampler(Bench& bench, const Route& route, std::string metric)
      : bench_(bench), route_(route), problem_(bench, route), metric_(std::move(metric)) {}

  std::optional<Sighting> obstacle_at(size_t position) override;
  bool same_binaries(size_t a, size_t b) override;
  Samples samples(const std::vector<size_t>& positions, size_t rounds) override;
  bool has_samples(const std::vector<size_t>& positions) override;
  size_t most_rounds() override;
  const Problem& problem(Evidence& evidence) override;

  [[nodiscard]] const std::string& last_obstacle() const { return last_obstacle_; }

  // Records what was measured as probes. Each is good or bad by the end that it is nearer to.
  void announce(const Effect& ends);

 private:
  [[nodiscard]] std::string series_key(const std::vector<size_t>& positions) const;
  double take(size_t position);
  void extend(const std::vector<size_t>& positions, Samples& samples, size_t rounds);

  Bench& bench_;
  const Route& route_;
  RouteProblem problem_;
  std::string metric_;
  std::string last_obstacle_;
  std::map<size_t, std::map<std::string, std::vector<double>>> seen_;  // by position, then by series
};

}  // namespace bisect
