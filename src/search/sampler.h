// Takes a metric's samples on a route.
#pragma once

#include "bisect/search/comparison.h"
#include "src/search/route_hints.h"

namespace bisect {

class Sampler : public Meter {
 public:
  // Samples are stored, each round before the next.
  Sampler(Route route, std::string metric, Prober& prober, RouteHints& hints, RunRecorder& recorder)
      : route_(std::move(route)),
        metric_(std::move(metric)),
        prober_(prober),
        hints_(hints),
        recorder_(recorder) {}

  [[nodiscard]] const Route& route() const { return route_; }
  [[nodiscard]] const std::string& last_obstacle() const { return last_obstacle_; }

  std::optional<Sighting> obstacle_at(size_t position) override;
  bool same_binaries(size_t a, size_t b) override;
  Samples samples(const std::vector<size_t>& positions, size_t rounds) override;
  bool has_samples(const std::vector<size_t>& positions) override;
  size_t most_rounds() override { return most_rounds_for(prober_.typical_test_seconds()); }
  void update(Problem& problem, Evidence& evidence) override;

  // Records what was measured as probes. Each is good or bad by the end that it is nearer to.
  void announce(const Effect& ends);

 private:
  [[nodiscard]] std::string series_key(const std::vector<size_t>& positions) const;
  void note_uneven_printing(const Observation& seen);
  double take(size_t position);
  void extend(const std::vector<size_t>& positions, Samples& samples, size_t rounds);

  Route route_;
  std::string metric_;
  Prober& prober_;
  RouteHints& hints_;
  RunRecorder& recorder_;
  std::optional<Problem> problem_;
  std::string last_obstacle_;
  std::map<size_t, std::string> printers_;  // the first revision to print the metric that many times
  std::map<size_t, std::map<std::string, std::vector<double>>> seen_;  // by position, then by series
};

}  // namespace bisect
