#include "src/driver/sampler.h"

#include <fmt/format.h>

#include "bisect/base/error.h"
#include "bisect/search/ranks.h"
#include "recipes/judge/wording.h"

namespace bisect {
namespace {

constexpr double seconds_for_comparison = 1200;
constexpr double fewest_rounds = 30;
constexpr int tries_for_sample = 5;

}  // namespace

std::optional<Sighting> Sampler::obstacle_at(size_t position) {
  Prober& prober = bench_.prober;
  const Revision& revision = route_.revisions[position];
  const Observation* known = prober.recall(revision);
  const Observation& seen =
      known != nullptr && known->mark ? *known : prober.observe(revision, Patience::high);
  ProbeRecord record = prober.record_of(seen);
  if (record.verdict == Verdict::good && seen.outcome && seen.outcome->metric(metric_)) return std::nullopt;
  if (record.verdict == Verdict::good) {
    Words names;
    for (const auto& [name, value] : seen.outcome.value().cells.at(0).metrics) names.push_back(name);
    record.verdict = Verdict::untestable;
    record.detail = fmt::format("it gave no number for {}, only {}{}", metric_, fmt::join(names, ", "),
                                record.detail.empty() ? "" : "; " + record.detail);
  }
  bench_.journal.announce(record);
  last_obstacle_ = record.detail;
  return Sighting{record.verdict, stable_text(record.detail)};
}

bool Sampler::same_binaries(size_t a, size_t b) {
  const Observation* first = bench_.prober.recall(route_.revisions[a]);
  const Observation* second = bench_.prober.recall(route_.revisions[b]);
  return first != nullptr && second != nullptr && first->outcome && first->toolchain == second->toolchain;
}

std::string Sampler::series_key(const std::vector<size_t>& positions) const {
  std::string key;
  for (const size_t position : positions) {
    const Observation* seen = bench_.prober.recall(route_.revisions[position]);
    key += (seen == nullptr ? "?" : seen->toolchain) + " ";
  }
  return key;
}

bool Sampler::has_samples(const std::vector<size_t>& positions) {
  return bench_.timeline.recall(route_.revisions[positions[1]]) &&
         !bench_.journal.store().samples(bench_.prober.recipe().key(), series_key(positions)).empty();
}

double Sampler::take(size_t position) {
  const Revision& revision = route_.revisions[position];
  for (int attempt = 0; attempt < tries_for_sample; ++attempt) {
    if (const auto value = bench_.prober.run_again(revision).metric(metric_)) return *value;
  }
  throw MachineError("{} gave {} once, and now fails to {} times in a row. Mend the test, and resume.",
                     short_id(revision.id), metric_, tries_for_sample);
}

// Each round starts at another revision, so that none always runs on a warm cache.
void Sampler::extend(const std::vector<size_t>& positions, Samples& samples, size_t rounds) {
  const bool can_alternate =
      !bench_.timeline.is_costly() || std::all_of(positions.begin(), positions.end(), [&](size_t at) {
        return bench_.workshop->is_stored(bench_.prober.observe(route_.revisions[at]).revision);
      });
  if (!can_alternate)
    bench_.journal.note(
        "The builds cannot be kept side by side, so samples are taken in blocks. Keep the machine quiet.");
  while (samples[0].size() < rounds) {
    const size_t done = samples[0].size();
    for (size_t turn = 0; turn < positions.size(); ++turn) {
      const size_t which = (turn + done) % positions.size();
      while (samples[which].size() < (can_alternate ? done + 1 : rounds))
        samples[which].push_back(take(positions[which]));
    }
    bench_.journal.store().save_samples(bench_.prober.recipe().key(), series_key(positions), samples);
  }
}

Samples Sampler::samples(const std::vector<size_t>& positions, size_t rounds) {
  Words names;
  for (const size_t position : positions) names.push_back(short_id(route_.revisions[position].id));
  bench_.journal.set_heading(fmt::format("comparing {}, {} samples each", fmt::join(names, ", "), rounds));
  const std::string key = series_key(positions);
  Samples samples = bench_.journal.store().samples(bench_.prober.recipe().key(), key);
  samples.resize(positions.size());
  extend(positions, samples, rounds);
  for (size_t i = 0; i < positions.size(); ++i) {
    samples[i].resize(rounds);
    if (!seen_.contains(positions[i]))
      bench_.journal.say(fmt::format("  {:<12}  {} about {:.4g}", names[i], metric_, median_of(samples[i])));
    seen_[positions[i]][key] = samples[i];
  }
  return samples;
}

size_t Sampler::most_rounds() {
  const double affordable = seconds_for_comparison / (2 * bench_.prober.typical_test_seconds() + 1e-3);
  return size_t(std::clamp(affordable, fewest_rounds, double(Meter::most_rounds())));
}

const Problem& Sampler::problem(Evidence& evidence) {
  if (bench_.strategy == Strategy::plan && problem_.needs_survey()) problem_.survey(nullptr);
  problem_.note_builds(evidence);
  Problem& problem = problem_.current();
  problem.movable.clear();  // one run of a transplant cannot be judged
  problem.costs.test_seconds *= 3 * fewest_rounds;
  return problem;
}

void Sampler::announce(const Effect& ends) {
  for (size_t position = 0; position <= route_.last(); ++position) {
    const Observation* seen = bench_.prober.recall(route_.revisions[position]);
    if (seen == nullptr || !seen->outcome || !seen->outcome->metric(metric_) || seen->mark) continue;
    std::vector<double> values;
    for (const auto& [other, all_series] : seen_) {
      if (!same_binaries(position, other)) continue;
      for (const auto& [key, series] : all_series) values.insert(values.end(), series.begin(), series.end());
    }
    if (values.empty()) values.push_back(*seen->outcome->metric(metric_));
    ProbeRecord record = bench_.prober.record_of(*seen);
    record.value = median_of(values);
    record.runs = values.size();
    record.detail = fmt::format("{} is {:.4g}", metric_, *record.value);
    if ((2 * *record.value - ends.before - ends.after) * ends.change > 0) record.verdict = Verdict::bad;
    bench_.journal.record(record);
  }
}

}  // namespace bisect
