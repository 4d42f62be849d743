// A metric's series raises alarms. Only a search with fresh, interleaved samples turns one into a regression,
// so a machine that has become slower blames nobody.
#include <fmt/format.h>

#include "bisect/search/change_points.h"
#include "bisect/search/ranks.h"
#include "src/track/pass.h"

namespace bisect {
namespace {

constexpr size_t points_of_doubt = 3;  // about where a step lies
constexpr double share_left_when_fixed = 0.15;

// A plain step needs no more points: the two tips' samples are far apart, for their spread and the series'
// noise.
bool has_jumped(const Series& series, const std::vector<double>& samples, double least_effect) {
  if (series.samples.size() < 3 || samples.size() < 3) return false;
  const auto spread = [](const std::vector<double>& values) {
    const auto [low, high] = std::minmax_element(values.begin(), values.end());
    return *high - *low;
  };
  // Earlier steps are not noise, and a number that is the same in every run has none.
  const std::vector<double> level(
      series.values.begin() + static_cast<std::ptrdiff_t>(series.changes.empty() ? 0 : series.changes.back()),
      series.values.end());
  const double noise = level.size() > 4 && spread(series.samples) + spread(samples) > 0 ? noise_of(level) : 0;
  return std::abs(median_of(samples) - series.values.back()) >
         std::max({2 * (spread(series.samples) + spread(samples)), 8 * noise,
                   least_effect * std::abs(series.values.back())});
}

}  // namespace

std::optional<Series> note_metric(Tracking& tracking, const CheckConfig& check, const TipResult& result) {
  SuiteState& state = tracking.state;
  std::vector<double> samples;
  for (const auto& outcome : result.runs) {
    if (const auto value = outcome.metric(check.spec.metric)) samples.push_back(*value);
  }
  if (samples.empty()) return std::nullopt;
  Series series = tracking.tracked.series(state.name, series_name(check.name, check.spec.metric),
                                          tracking.config.machine);
  if (!series.tips.empty() && series.tips.back() == state.tips) {
    state_of(state, check.name).value = series.values.back();
    return std::nullopt;
  }
  const double least_effect =
      tracking.config.base.least_effect > 0 ? tracking.config.base.least_effect : 0.01;
  const bool jumped = has_jumped(series, samples, least_effect);
  series.tips.push_back(state.tips);
  state_of(state, check.name).value = series.values.emplace_back(median_of(samples));
  series.samples = samples;

  const size_t start = series.changes.empty() ? 0 : series.changes.back();
  const size_t last = series.values.size() - 1;
  const auto change = jumped ? ChangePoint{last} : find_change(series.values, start, least_effect);
  if (!change) return series;
  const size_t from =
      jumped ? last - 1 : std::max(start, change->index - std::min(change->index, points_of_doubt + 1));
  series.changes.push_back(change->is_drift ? last : change->index);
  if (const auto row = tracking.tracked.tip(state.name, series.tips[from]))
    state.alarms.push_back({check.name, series.machine, row->revision, state.tip,
                            (series.values[last] > series.values[from]) == check.higher_is_better});
  return series;
}

void note_metric_findings(SuiteState& state, const MetricAlarm& alarm, const RecipeRecord& recipe,
                          std::int64_t run) {
  if (recipe.findings.empty())
    state.notes.push_back(fmt::format("{}: its metric seemed to move. {}", alarm.check, recipe.message));
  const double worse = state_of(state, alarm.check).higher_is_better ? -1 : 1;
  std::vector<FindingRecord> findings = recipe.findings;
  std::ranges::stable_sort(findings, [](auto& a, auto& b) { return a.age_rank < b.age_rank; });
  for (const auto& found : findings) {
    const Effect effect = found.effect.value();
    const Boundary boundary = boundary_of(found, run);
    std::vector<FoundStep>& steps = state_of(state, alarm.check).steps;
    std::erase_if(steps, [&](const FoundStep& step) {
      return step.machine == alarm.machine && step.commit.candidates == boundary.candidates;
    });
    steps.push_back(
        {series_name(alarm.check, recipe.metric), alarm.machine, alarm.from, alarm.to, boundary, effect});
    const auto is_this_metric = [&](const Regression& one) {
      return one.check == alarm.check && one.effect && one.machine == alarm.machine;
    };
    if (effect.change * worse < 0) {
      for (auto& old : state.regressions) {
        if (!is_this_metric(old) || !old.is_open ||
            (effect.after - old.effect->before) * worse >
                share_left_when_fixed * std::abs(old.effect->change))
          continue;
        old.close(alarm.to, state.updated);
        old.fix = boundary;
        old.events.push_back({"fixed", boundary.revision, alarm.to});
      }
      continue;
    }
    const auto is_known = [&](const Regression& one) {
      return is_this_metric(one) && one.cause.candidates == boundary.candidates;
    };
    if (std::ranges::any_of(state.regressions, is_known)) continue;
    const auto relanded = std::ranges::find_if(state.regressions, [&](const Regression& one) {
      return is_this_metric(one) && !one.is_open && !one.is_closed_by_hand && !one.cause.subject.empty() &&
             contains(boundary.subject, one.cause.subject);
    });
    const bool is_reland = relanded != state.regressions.end();
    Regression& regression = is_reland ? *relanded : open_regression(state, alarm.check);
    regression = {.id = regression.id,
                  .check = alarm.check,
                  .summary = fmt::format("{} goes from {} to {}", recipe.metric, format_number(effect.before),
                                         format_number(effect.after)),
                  .good = alarm.from,
                  .first_bad = alarm.to,
                  .last_bad = alarm.to,
                  .cause = boundary,
                  .effect = effect,
                  .machine = alarm.machine,
                  .events = regression.events,
                  .earlier = is_reland ? regression.all_episodes() : std::vector<Episode>{},
                  .opened_time = state.updated};
    regression.events.push_back({is_reland ? "reopened" : "opened", boundary.revision, alarm.to});
  }
}

}  // namespace bisect
