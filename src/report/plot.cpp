#include "src/report/plot.h"

#include <fmt/format.h>

#include "src/report/html.h"

namespace bisect {

std::string plot_html(const Series& series, const std::vector<TipRow>& tips) {
  constexpr double left = 64;
  constexpr double width = 470;
  constexpr double height = 130;
  constexpr size_t most_buckets = 160;
  const std::vector<double>& values = series.values;
  const auto extremes = std::minmax_element(values.begin(), values.end());
  const double low = *extremes.first;
  const double high = *extremes.second;
  const auto x_of = [&](size_t i) {
    return left + 5 + (width - 10) * double(i) / double(std::max<size_t>(values.size() - 1, 1));
  };
  const auto y_of = [&](double value) {
    return high > low ? 10 + (height - 20) * (high - value) / (high - low) : height / 2;
  };
  const auto name_at = [&](size_t i) {
    return escaped(short_id(tips.at(size_t(series.tips[i] - 1)).revision));
  };

  std::string points;
  const size_t bucket = values.size() / most_buckets + 1;
  for (size_t first = 0; first < values.size(); first += bucket) {
    const auto [least, most] =
        std::minmax_element(&values[first], &values[first] + std::min(bucket, values.size() - first));
    for (const double* value : std::set{least, most})
      points += fmt::format("{:.0f},{:.0f} ", x_of(size_t(value - values.data())), y_of(*value));
  }
  std::string changes;
  for (const size_t change : series.changes) {
    changes += fmt::format(
        R"(<line class="change" x1="{0:.0f}" x2="{0:.0f}" y1="0" y2="{1}"><title>a new level from {2}</title></line>)",
        x_of(change), height, name_at(change));
  }
  return fmt::format(
      R"(<figure><figcaption>{0} <span class=dim>on {1}, now {2:.4g}</span></figcaption><svg viewBox="0 0 540 150" role="img">)"
      R"(<rect class="frame" x="{3}" width="{4}" height="{5}"/><text x="58" y="14" text-anchor="end">{6:.4g}</text>)"
      R"(<text x="58" y="124" text-anchor="end">{7:.4g}</text><text x="{3}" y="144">{8}</text>)"
      R"(<text x="534" y="144" text-anchor="end">{9}</text>{10}<polyline class="series" points="{11}"/>)"
      R"(<circle cx="{12:.0f}" cy="{13:.0f}" r="2"/></svg></figure>)",
      escaped(series.name), escaped(series.machine), values.back(), left, width, height, high, low,
      name_at(0), name_at(values.size() - 1), changes, points, x_of(values.size() - 1), y_of(values.back()));
}

}  // namespace bisect
