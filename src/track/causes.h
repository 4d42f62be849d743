// What the result of a search for a cause does to a suite's regressions.
#pragma once

#include "bisect/history/repository.h"
#include "src/store/tracking.h"

namespace bisect {

// Each call may add or remove regressions, so references to them do not last.
class Causes {
 public:
  Causes(SuiteState& state, const Repository& repository) : state_(state), repository_(repository) {}

  [[nodiscard]] Regression& by_id(std::int64_t id) const;

  void split_off_later_cells(std::int64_t id, const RunRecord& run, size_t recipe,
                             const std::string& culprit);
  void close_hidden_by(const Regression& fresh, const std::string& cause);

  // A reland takes the place of the regression that it brings back. `is_gone`: a force-push has closed it
  // already.
  void note_cause(Regression& regression, const Boundary& cause, bool is_gone);

  void call_flaky(Regression& regression);

 private:
  [[nodiscard]] bool relands(const Regression& fresh, const Regression& old) const;

  SuiteState& state_;
  const Repository& repository_;
};

}  // namespace bisect
