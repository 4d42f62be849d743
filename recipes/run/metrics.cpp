#include "recipes/run/metrics.h"

#include <re2/re2.h>

#include <cmath>

#include "bisect/base/error.h"

namespace bisect {
namespace {

constexpr size_t most_metrics = 200;
constexpr std::string_view size_prefix = "size:";
constexpr const char* name_pattern = R"([A-Za-z_][\w./-]*)";

bool is_measured(const std::string& name) { return has(Words{"wall", "cpu", "max-rss"}, name); }

}  // namespace

void check_metric_name(const std::string& metric) {
  if (metric.starts_with(size_prefix) ? metric.size() > size_prefix.size()
                                      : RE2::FullMatch(metric, name_pattern))
    return;
  throw UsageError(
      "'{}' is not a metric. Give wall, cpu, max-rss, size:FILE, or the NAME of a line NAME=VALUE that the "
      "command prints.",
      metric);
}

bool measures_speed(const std::string& metric) {
  static const RE2 timed(R"((?i)time|wall|cpu|rss|mem|speed|latency|throughput|sec|(^|[_.-])[mun]?s$)");
  return !metric.starts_with(size_prefix) && RE2::PartialMatch(metric, timed);
}

void add_step_metrics(Cell& cell, const std::string& metric, const ProcessResult& result, bool is_validator) {
  static const RE2 printed(
      fmt::format(R"(\s*({})\s*=\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) ?[A-Za-z%/]*\s*)",
                  name_pattern),
      RE2::Latin1);
  if (!is_validator) {
    cell.metrics["wall"] += result.seconds;
    cell.metrics["cpu"] += result.cpu_seconds;
  }
  for (const std::string* stream : {&result.errors, &result.output}) {
    for (const auto line : lines_of(*stream)) {
      std::string name;
      double value = 0;
      if (!contains(line, "=") || !RE2::FullMatch(line, printed, &name, &value) || !std::isfinite(value))
        continue;
      if (is_measured(name)) continue;
      if (name == metric) ++cell.metric_lines;
      if (name == metric || cell.metrics.size() < most_metrics) cell.metrics[name] = value;
    }
  }
}

void add_size_metric(Cell& cell, const std::string& metric, const fs::path& folder) {
  if (!metric.starts_with(size_prefix)) return;
  const fs::path file = folder / metric.substr(size_prefix.size());
  if (is_file(file)) cell.metrics[metric] = static_cast<double>(fs::file_size(file));
}

}  // namespace bisect
