#include "bisect/model/outcome.h"

#include <algorithm>

namespace bisect {

bool Failure::is_breakdown() const {
  if (by_status_alone || rejects_source) return false;
  return is_runaway() || kind == FailureKind::crash || kind == FailureKind::assertion ||
         kind == FailureKind::fatal_error || kind == FailureKind::verifier || kind == FailureKind::sanitizer;
}

std::optional<double> Outcome::metric(const std::string& name) const {
  double sum = 0;
  for (const auto& cell : cells) {
    if (cell.status != CellStatus::passed || !cell.metrics.contains(name)) return std::nullopt;
    sum = name == "max-rss" ? std::max(sum, cell.metrics.at(name)) : sum + cell.metrics.at(name);
  }
  return sum;
}

double Outcome::seconds() const {
  double sum = 0;
  for (const Cell& cell : cells) sum += cell.seconds;
  return sum;
}

bool Outcome::timed_out() const {
  return std::any_of(cells.begin(), cells.end(), [](const Cell& cell) {
    return cell.failure && cell.failure->kind == FailureKind::hang;
  });
}

double Outcome::slowest_finished_cell() const {
  double slowest = 0;
  for (const Cell& cell : cells) {
    const bool finished =
        cell.failure ? !cell.failure->is_runaway() && cell.failure->kind != FailureKind::rejected_input
                     : cell.status == CellStatus::passed;
    if (finished) slowest = std::max(slowest, cell.seconds);
  }
  return slowest;
}

}  // namespace bisect
