#include "src/search/sampler.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bisect/base/error.h"
#include "bisect/search/belief.h"
#include "bisect/search/ranks.h"
#include "recipes/judge/wording.h"
#include "src/search/findings.h"

namespace bisect {
namespace {

// Placing one revision takes this many rounds of three, or about so.
constexpr double runs_for_probe = 90;

std::optional<double> value_of(const Observation& seen, const std::string& metric) {
  for (const auto& run : seen.runs) {
    if (const auto value = run.metric(metric)) return value;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Sighting> Sampler::obstacle_at(size_t position) {
  const Revision& revision = route_.revisions[position];
  const Observation* known = prober_.recall(revision);
  const Observation& seen = known != nullptr && known->mark ? *known : prober_.observe({revision});
  while (!seen.mark && !value_of(seen, metric_) && prober_.wants_another_run(seen, Doubt::may_be_stray))
    prober_.repeat(revision);
  ProbeRecord record = prober_.record_of(seen);
  if (record.verdict == Verdict::good && value_of(seen, metric_)) {
    note_uneven_printing(seen);
    return std::nullopt;
  }
  if (record.verdict == Verdict::good) {
    Words names;
    for (const auto& [name, value] : seen.runs.at(0).cells.at(0).metrics) names.push_back(name);
    record.verdict = Verdict::untestable;
    record.detail = fmt::format("it gave no number for {}, only {}{}", metric_, fmt::join(names, ", "),
                                record.detail.empty() ? "" : "; " + record.detail);
  }
  recorder_.announce(record);
  last_obstacle_ = record.detail;
  return Sighting{record.verdict, stable_text(record.detail)};
}

// A compiler that emits one function more prints its figures once more, and the last is then another's.
void Sampler::note_uneven_printing(const Observation& seen) {
  size_t lines = 0;
  for (const Cell& cell : telling_run(seen, prober_.criteria()).cells) lines += cell.metric_lines;
  if (!printers_.emplace(lines, short_id(seen.revision.id)).second || printers_.size() != 2) return;
  const auto& [few, first] = *printers_.begin();
  const auto& [more, second] = *printers_.rbegin();
  recorder_.note(
      fmt::format("{} is printed {} at {} and {} at {}. Only the last value counts, so they may not measure "
                  "the same thing. "
                  "Have the command print the one that you mean.",
                  metric_, counted(few, "time"), first, counted(more, "time"), second));
}

bool Sampler::same_binaries(size_t a, size_t b) {
  const Observation* first = prober_.recall(route_.revisions[a]);
  const Observation* second = prober_.recall(route_.revisions[b]);
  return first != nullptr && second != nullptr && !first->runs.empty() &&
         first->toolchain == second->toolchain;
}

std::string Sampler::series_key(const std::vector<size_t>& positions) const {
  std::string key;
  for (const size_t position : positions) {
    const Observation* seen = prober_.recall(route_.revisions[position]);
    key += (seen == nullptr ? "?" : seen->toolchain) + " ";
  }
  return key;
}

bool Sampler::has_samples(const std::vector<size_t>& positions) {
  return hints_.toolchains().stock(route_.revisions[positions[1]]).build &&
         !recorder_.store().samples(prober_.recipe().key(), series_key(positions)).empty();
}

double Sampler::take(size_t position) {
  const Revision revision = prober_.observe({route_.revisions[position]}).revision;  // with what is carried
  const size_t tries = runs_for(Doubt::may_be_noisy);
  for (size_t attempt = 0; attempt < tries; ++attempt) {
    if (const auto value =
            value_of(prober_.runner().run({.revision = revision, .is_evidence = false}), metric_))
      return *value;
  }
  throw MachineError("{} gave {} once, and now fails to {} times in a row. Mend the test, and resume.",
                     short_id(revision.id), metric_, tries);
}

// Each round starts at another revision, so that none always runs on a warm cache.
void Sampler::extend(const std::vector<size_t>& positions, Samples& samples, size_t rounds) {
  const auto is_at_hand = [&](size_t at) {
    const Observation& seen = prober_.observe({route_.revisions[at]});
    return !hints_.is_costly() || seen.is_side || hints_.toolchains().stock(seen.revision).is_kept;
  };
  for (size_t done = samples[0].size(); done < rounds; done = samples[0].size()) {
    const bool can_alternate = std::all_of(positions.begin(), positions.end(), is_at_hand);
    if (!can_alternate)
      recorder_.note(
          "The builds cannot be kept side by side, so samples are taken in blocks. Keep the machine quiet.");
    // Each block takes a build, so blocks grow quickly.
    const size_t goal = can_alternate ? done + 1 : std::max(rounds, std::min(4 * done, most_rounds()));
    for (size_t turn = 0; turn < positions.size(); ++turn) {
      const size_t which = (turn + done) % positions.size();
      while (samples[which].size() < goal) samples[which].push_back(take(positions[which]));
    }
    recorder_.store().save_samples(prober_.recipe().key(), series_key(positions), samples);
  }
}

Samples Sampler::samples(const std::vector<size_t>& positions, size_t rounds) {
  Words names;
  for (const size_t position : positions) names.push_back(short_id(route_.revisions[position].id));
  recorder_.set_heading(fmt::format("comparing {}, {} samples each", fmt::join(names, ", "), rounds));
  const std::string key = series_key(positions);
  Samples samples = recorder_.store().samples(prober_.recipe().key(), key);
  samples.resize(positions.size());
  extend(positions, samples, rounds);
  for (size_t i = 0; i < positions.size(); ++i) {
    samples[i].resize(rounds);
    if (!seen_.contains(positions[i]))
      recorder_.say(
          fmt::format("  {:<12}  {} about {}", names[i], metric_, format_number(median_of(samples[i]))));
    seen_[positions[i]][key] = samples[i];
  }
  return samples;
}

void Sampler::update(Problem& problem, Evidence& evidence) {
  if (!problem_) problem_ = hints_.start(route_);
  if (hints_.would_read_commits()) hints_.read_commits(*problem_, std::nullopt);
  hints_.update(*problem_, evidence);
  problem = *problem_;
  problem.moves.clear();  // one run of a transplant cannot be judged
  problem.costs.test_seconds *= runs_for_probe;
  recorder_.set_heading(range_left(route_, bracket_of(problem, evidence)), "measuring");
}

void Sampler::announce(const Effect& ends) {
  for (size_t position = 0; position <= route_.last(); ++position) {
    const Observation* seen = prober_.recall(route_.revisions[position]);
    if (seen == nullptr || !value_of(*seen, metric_) || seen->mark) continue;
    std::vector<double> values;
    for (const auto& [other, all_series] : seen_) {
      if (!same_binaries(position, other)) continue;
      for (const auto& [key, series] : all_series) values.insert(values.end(), series.begin(), series.end());
    }
    if (values.empty()) values.push_back(*value_of(*seen, metric_));
    ProbeRecord record = prober_.record_of(*seen);
    record.value = median_of(values);
    record.runs = values.size();
    record.detail = fmt::format("{} is {}", metric_, format_number(*record.value));
    if ((2 * *record.value - ends.before - ends.after) * ends.change > 0) record.verdict = Verdict::bad;
    recorder_.record(record);
  }
}

}  // namespace bisect
