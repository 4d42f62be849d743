// Each time that a regression of a suite was open, for the parts of the dashboard that start from something
// else: a stretch of the grid, a step in a plot, the page of a search.
#pragma once

#include <set>

#include "src/report/document.h"

namespace bisect {

class Episodes {
 public:
  // The suite's report must outlive this.
  explicit Episodes(const Report& suite);

  // Each has `cause`, `fix`, their details, `first_seen` and `closed_at`, as a regression does.
  [[nodiscard]] const std::vector<const Report*>& of_check(const std::string& check) const;

  // A metric's step for the better need not have closed any regression of its check.
  [[nodiscard]] bool is_mere_improvement(const std::string& check, const Report& step) const;

  // Tells a run's page what has become of its findings.
  void add_to_page(std::int64_t run, Document& page) const;

 private:
  struct Caused {
    const Report* regression;
    const Report* episode;
    const Report* next;  // null unless it came back
  };

  [[nodiscard]] List outcomes(std::int64_t run, const std::string& anchor) const;

  const Report& suite_;
  std::map<std::string, std::vector<const Report*>> by_check_;
  std::multimap<std::int64_t, Caused> by_run_;                        // of the search for the cause
  std::set<std::pair<std::int64_t, std::string>> mere_improvements_;  // by run and anchor
};

}  // namespace bisect
