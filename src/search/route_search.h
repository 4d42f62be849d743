// The oracle for a route of commits or releases: the prober answers, and the hints say what to ask first.
#pragma once

#include "src/search/narrow.h"
#include "src/search/route_hints.h"

namespace bisect {

enum class Until { lead, narrowed, verified };
constexpr auto names_of(Until /*tag*/) { return std::array{"lead", "narrowed", "verified"}; }

class RouteSearch : private Oracle {
 public:
  RouteSearch(Prober& prober, RouteHints& hints, RunRecorder& recorder, RecipeRecord& record, Until until,
              size_t width)
      : prober_(prober), hints_(hints), recorder_(recorder), record_(record), until_(until), width_(width) {}

  // The route's last revision must be known to be bad. `origin` is the revision at which the failure was
  // first seen.
  Bracket run(const Route& route, const Revision& origin);

  // The revision that the user calls good. A route may also start at one that is only hoped to be.
  void name_good_end(const Revision& good) { good_end_ = good; }

  // What `run` would do, without building or testing.
  PlanRecord preview(const Route& route);

 private:
  void update(Problem& problem, Evidence& evidence) override;
  void announce(const Problem& problem, const Evidence& evidence, const Plan& plan,
                double seconds_planning) override;
  bool fit(Problem& problem, const Transplant& transplant) override {
    return hints_.fit(problem, transplant);
  }
  void test(const Probe& probe) override;
  Experiment transplant(Problem& problem, const Transplant& transplant) override;
  bool accepts(const Bracket& bracket) override;
  [[nodiscard]] bool insures() const override { return until_ == Until::verified; }
  [[nodiscard]] double seconds_so_far() const override { return recorder_.seconds_so_far(); }

  Verdict tell_verdict(const Observation& seen);
  void gather_evidence(Problem& problem, Evidence& evidence);
  void follow_lead(Problem& problem, const Evidence& evidence);
  bool rests_on_tests(const Bracket& bracket);
  bool accepts_no_good();
  [[nodiscard]] std::string describe(const Action& action) const;
  [[nodiscard]] const Revision& at(size_t position) const { return route_->revisions[position]; }

  Prober& prober_;
  RouteHints& hints_;
  RunRecorder& recorder_;
  RecipeRecord& record_;
  Until until_;
  size_t width_;
  const Route* route_ = nullptr;
  Revision origin_;
  std::optional<Revision> good_end_;
};

}  // namespace bisect
