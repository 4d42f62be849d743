// The one loop. Commits, releases, metrics, trees inside a broken stretch and passes differ only in their
// oracle.
#pragma once

#include "bisect/search/planner.h"
#include "src/probe/probe_runner.h"

namespace bisect {

class Oracle {
 public:
  virtual ~Oracle() = default;

  // Puts all that is known by now into the problem and the evidence.
  virtual void update(Problem& problem, Evidence& evidence) = 0;

  // The plan is about to be carried out.
  virtual void announce(const Problem& /*problem*/, const Evidence& /*evidence*/, const Plan& /*plan*/,
                        double /*seconds_planning*/) {}

  // A position that has been tested is run once more.
  virtual void test(const Probe& probe) = 0;

  // These two are asked only of a problem that has moves. The first is true if it has put facts in the place
  // of guesses about them, so that the plan must be made again.
  virtual bool fit(Problem& /*problem*/, const Transplant& /*transplant*/) { return false; }
  virtual Experiment transplant(Problem& /*problem*/, const Transplant& /*transplant*/) { return {}; }

  // The last checks before a conclusion stands. False if they have changed the evidence.
  virtual bool accepts(const Bracket& /*bracket*/) { return true; }

  // Whether to repeat runs in case the test is flaky. Once it is known to be, they are repeated anyway.
  [[nodiscard]] virtual bool insures() const { return true; }

  [[nodiscard]] virtual double seconds_so_far() const { return 0; }
};

// The last position must be known to be bad. Where probes have to be waited for, it asks for up to `width` at
// once.
Bracket narrow(Problem problem, Oracle& oracle, size_t width = 1);

// For a question that is answered on the spot, one position at a time.
class DirectOracle : public Oracle {
 public:
  enum class Answers { may_be_flaky, are_final };

  DirectOracle(Answers answers, Evidence known, std::function<Sighting(size_t)> ask)
      : known(std::move(known)), answers_(answers), ask_(std::move(ask)) {}

  void update(Problem& problem, Evidence& evidence) override;
  void test(const Probe& probe) override;
  [[nodiscard]] bool insures() const override { return answers_ == Answers::may_be_flaky; }

  Evidence known;
  std::function<void(Problem&, Evidence&)> update_costs;  // without it, all probes cost the same

 private:
  Answers answers_;
  std::function<Sighting(size_t)> ask_;
  double slowest_ = 0;
};

// The evidence of a line whose first position is good and whose last is bad.
inline Evidence between(size_t good, size_t bad) {
  return {.probes = {{good, {Verdict::good}}, {bad, {Verdict::bad}}}};
}

}  // namespace bisect
