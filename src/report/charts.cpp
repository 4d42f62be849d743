#include "src/report/charts.h"

#include <fmt/format.h>

#include <unordered_map>

#include "bisect/search/ranks.h"
#include "src/report/content.h"
#include "src/report/episodes.h"
#include "src/report/suite.h"

namespace bisect {
namespace {

constexpr size_t most_buckets = 160;
constexpr size_t steps_described = 9;
constexpr size_t points_in_a_level = 20;

struct PlotStep {
  std::int64_t tip = 0;  // the first with the new level
  std::vector<Line> lines;
};

class Plotter {
 public:
  Plotter(const Report& suite, const std::vector<TipRow>& tips) : suite_(suite), tips_(tips) {
    for (const auto& tip : tips) numbers_[tip.revision] = tip.number;
  }

  // A long series is thinned to its extremes. The drawing holds no text, because that would shrink with it on
  // a phone.
  [[nodiscard]] Report view(const Series& series, const Report& check) const {
    const std::vector<double>& values = series.values;
    const double low = *std::min_element(values.begin(), values.end());
    const double high = *std::max_element(values.begin(), values.end());
    // The axis runs on to today's tip, so a series that has stopped is seen to stop.
    const auto x_of = [&](double tip) {
      return (tip - double(series.tips[0])) /
             double(std::max<std::int64_t>(std::ssize(tips_) - series.tips[0], 1));
    };
    const auto point_at = [&](size_t i) {
      return fmt::format("{:.0f},{:.0f} ", 1000 * x_of(double(series.tips[i])),
                         high > low ? 100 * (high - values[i]) / (high - low) : 50);
    };
    std::string points = point_at(0);
    const size_t bucket = values.size() / most_buckets + 1;
    for (size_t first = 0; first < values.size(); first += bucket) {
      const auto [least, most] =
          std::minmax_element(&values[first], &values[first] + std::min(bucket, values.size() - first));
      for (const double* value : std::set{least, most}) points += point_at(size_t(value - values.data()));
    }

    const size_t age = tips_.size() - size_t(series.tips.back());
    const Line latest =
        age == 0 ? Line{ours("Now " + format_number(values.back()))}
                 : Line{ours("Not measured at the tip. It was " + format_number(values.back()) + " at "),
                        commit_in(suite_, revision_at(series.tips.back())),
                        ours(", " + counted(age, "revision") + " ago")};
    Report view{{"name", series.name},
                {"latest", line_view(latest + Line{", on ", series.machine, "."})},
                {"low", format_number(low)},
                {"high", format_number(high)},
                {"first", short_id(revision_at(series.tips[0]))},
                {"last", short_id(tips_.back().revision)},
                {"points", points}};
    const std::vector<PlotStep> steps = steps_in(series, check);
    const size_t unnumbered = steps.size() - std::min(steps.size(), steps_described);
    for (size_t i = 0; i < steps.size(); ++i) {
      const std::string number = i < unnumbered ? "" : std::to_string(i - unnumbered + 1);
      view["marks"].push_back({{"at", percentage(x_of(double(steps[i].tip) - 0.5))}, {"number", number}});
      for (const auto& line : number.empty() ? std::vector<Line>{} : steps[i].lines)
        view["steps"].emplace_back(line_view(line))["number"] = number;
    }
    return view;
  }

 private:
  [[nodiscard]] std::vector<PlotStep> steps_in(const Series& series, const Report& check) const {
    const auto number_of = [&](const Report& step, const char* end) {
      const auto found = numbers_.find(text_of(step, end));
      return found == numbers_.end() ? 0 : found->second;
    };
    const auto median = [&](size_t from, size_t to) {
      return format_number(median_of(
          {series.values.begin() + std::ptrdiff_t(from), series.values.begin() + std::ptrdiff_t(to)}));
    };
    std::vector<PlotStep> steps;
    for (size_t i = 0; i < series.changes.size(); ++i) {
      const size_t change = series.changes[i];
      if (change == 0) continue;
      PlotStep& step = steps.emplace_back(PlotStep{series.tips[change]});
      for (const auto& found : field(check, "steps")) {
        if (found["series"] == series.name && found["machine"] == series.machine &&
            number_of(found, "from") < step.tip && step.tip <= number_of(found, "to"))
          step.lines.push_back(effect_line(found["effect"]) + Line{". "} + commit_line(check, found));
      }
      if (!step.lines.empty()) continue;
      const size_t start =
          std::max(i == 0 ? 0 : series.changes[i - 1], change - std::min(change, points_in_a_level));
      const size_t end =
          std::min(i + 1 < series.changes.size() ? series.changes[i + 1] : series.values.size(),
                   change + points_in_a_level);
      step.lines.push_back(
          {ours(fmt::format("From {} to {}, between ", median(std::min(start, change - 1), change),
                            median(change, std::max(end, change + 1)))),
           commit_in(suite_, revision_at(series.tips[change - 1])), " and ",
           commit_in(suite_, revision_at(step.tip)), "."});
    }
    return steps;
  }

  [[nodiscard]] Line commit_line(const Report& check, const Report& step) const {
    Line line = boundary_line(suite_, step, step.contains("fix") ? "fix" : "cause");
    if (episodes_.is_mere_improvement(text_of(check, "name"), step)) line[0] = improved_by;
    return line;
  }

  [[nodiscard]] const std::string& revision_at(std::int64_t tip) const {
    return tips_.at(size_t(tip - 1)).revision;
  }

  const Report& suite_;
  Episodes episodes_{suite_};
  const std::vector<TipRow>& tips_;
  std::unordered_map<std::string, std::int64_t> numbers_;  // of the tips, by revision
};

}  // namespace

std::vector<Report> plot_views(const Report& suite, const std::vector<TipRow>& tips,
                               const TrackingStore& tracked) {
  const Plotter plotter(suite, tips);
  std::multimap<std::int64_t, Report, std::greater<>> by_last_change;
  for (const auto& check : suite["checks"]) {
    if (check["metric"].is_null()) continue;
    const std::string name = series_name(check["name"], check["metric"]);
    for (const auto& machine : tracked.machines(suite["suite"], name)) {
      Series series = tracked.series(suite["suite"], name, machine);
      // A pass may have added a point since the tips were read.
      series.values.resize(size_t(std::upper_bound(series.tips.begin(), series.tips.end(), std::ssize(tips)) -
                                  series.tips.begin()));
      series.tips.resize(series.values.size());
      std::erase_if(series.changes, [&](size_t change) { return change >= series.values.size(); });
      if (!series.values.empty())
        by_last_change.emplace(series.changes.empty() ? 0 : series.tips[series.changes.back()],
                               plotter.view(series, check));
    }
  }
  std::vector<Report> plots;
  for (auto& [change, plot] : by_last_change) plots.push_back(std::move(plot));
  return plots;
}

}  // namespace bisect
