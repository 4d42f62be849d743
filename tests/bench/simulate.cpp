// Runs one simulation and prints its figures as JSON:
//   noise COMMITS RATE_WHEN_BAD RATE_WHEN_GOOD BUILD_SECONDS TRIALS
//   metric COMMITS FACTOR NOISE TRIALS
//   histories COUNT
//   series TRIALS
//   fleet COMMITS WORKERS SHARE_LOST TRIALS
//   replay RECORDING COMMIT
//   rounds RECORDING COMMIT JOBS BUILD_SECONDS IDLE_SHARE LINK_SECONDS
//   suite CHECKS REVISIONS, which only fills ./bisect.db
#include <nlohmann/json.hpp>

#include "tests/bench/fleet_simulation.h"
#include "tests/bench/history_simulation.h"
#include "tests/bench/large_suite.h"
#include "tests/bench/metric_simulation.h"
#include "tests/bench/noise_simulation.h"
#include "tests/bench/replay.h"
#include "tests/bench/series_simulation.h"

namespace bisect {
namespace {

std::string figures_of(const std::string& name, const std::vector<double>& n) {
  if (name == "noise") {
    const auto mean = simulate_noise(size_t(n.at(0)), {n.at(1), n.at(2)}, n.at(3), unsigned(n.at(4)));
    return fmt::format(R"("right": {:.4f}, "confidence": {:.4f}, "runs": {:.1f}, "builds": {:.1f})",
                       mean.right, mean.confidence, mean.runs, mean.builds);
  }
  if (name == "metric") {
    const auto mean = simulate_metric(size_t(n.at(0)), n.at(1), n.at(2), unsigned(n.at(3)));
    return fmt::format(
        R"("found": {:.4f}, "blamed": {:.4f}, "covered": {:.4f}, "runs": {:.0f}, "builds": {:.1f})",
        mean.found, mean.blamed, mean.covered, mean.runs, mean.builds);
  }
  if (name == "series") {
    const auto mean = simulate_series(unsigned(n.at(0)));
    return fmt::format(
        R"("steps_found": {:.3f}, "delay": {:.1f}, "drifts_found": {:.3f}, "false_alarms": {:.3f}, "with_outliers": {:.3f})",
        mean.steps_found, mean.delay, mean.drifts_found, mean.false_alarms, mean.false_alarms_with_outliers);
  }
  if (name == "fleet") {
    const auto mean = simulate_fleet(size_t(n.at(0)), size_t(n.at(1)), n.at(2), unsigned(n.at(3)));
    return fmt::format(R"("right": {:.3f}, "rounds": {:.1f}, "builds": {:.1f})", mean.right, mean.rounds,
                       mean.builds);
  }
  if (name == "suite") {
    fill_suite(fs::absolute("bisect.db"), size_t(n.at(0)), size_t(n.at(1)));
    return "";
  }
  constexpr unsigned batch = 250;
  HistoryFigures all;
  for (unsigned seed = 0; seed < n.at(0); seed += batch) simulate_histories(seed, batch, all);
  return fmt::format(R"("verified": {}, "ambiguous": {}, "misled": {}, "wrong": {}, )", all.verified,
                     all.ambiguous, all.misled, all.wrong) +
         fmt::format(R"("with_merges": {}, "with_transplants": {}, "with_marks": {}, "contradicted": {})",
                     all.with_merges, all.with_transplants, all.with_marks, all.contradicted);
}

size_t step_of(const Recording& recording, const std::string& commit) {
  const auto found = std::find_if(recording.commits.begin() + 1, recording.commits.end(),
                                  [&](const std::string& id) { return id.starts_with(commit); });
  if (found == recording.commits.end()) throw std::runtime_error(commit + " is not on the recorded route\n");
  return size_t(found - recording.commits.begin());
}

std::string replay_figures(const fs::path& file, const std::string& commit) {
  const Recording recording = Recording::load(file);
  const size_t culprit = step_of(recording, commit);
  const Replayed planned = ReplayOracle(recording, {.culprit = culprit, .is_recorded = true}).run();
  const Replayed halved =
      ReplayOracle(recording, {.culprit = culprit, .is_recorded = true, .halves = true}).run();
  const std::vector<double> prior = prior_from(recording.clues, 0);
  std::vector<Clues> clueless;
  for (const Clues& clues : recording.clues) clueless.push_back({.relevance = clues.relevance});
  const std::vector<double> even = prior_from(clueless, 0);
  nlohmann::json without;
  for (const auto& [name, forget] : ways_to_forget()) {
    Recording poorer = recording;
    forget(poorer);
    without[name] = {
        {"chance", prior_from(poorer.clues, 0)[culprit]},
        {"builds", ReplayOracle(poorer, {.culprit = culprit, .is_recorded = true}).run().builds}};
  }
  return nlohmann::ordered_json{
      {"step", culprit},
      {"chance", prior[culprit]},
      {"rank",
       std::count_if(prior.begin(), prior.end(), [&](double other) { return other >= prior[culprit]; })},
      {"actions", planned.actions},
      {"builds", planned.builds},
      {"halving", halved.builds},
      {"without", without},
      {"other_culprits",
       {{"as_the_clues_say", mean_builds(recording, prior, {})},
        {"whatever_they_say", mean_builds(recording, even, {})},
        {"and_nothing_flips", mean_builds(recording, even, {.power_needed = 1})},
        {"halving", mean_builds(recording, even, {.halves = true})}}}}
      .dump();
}

}  // namespace
}  // namespace bisect

int main(int argc, char** argv) try {
  if (argc == 4 && std::string(argv[1]) == "replay") {
    fmt::print("{}\n", bisect::replay_figures(argv[2], argv[3]));
    return 0;
  }
  std::vector<double> numbers;
  for (int i = 2; i < argc; ++i) numbers.push_back(std::stod(argv[i]));
  fmt::print("{{{}}}\n", bisect::figures_of(argc > 1 ? argv[1] : "", numbers));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
