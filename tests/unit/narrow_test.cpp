#include "src/search/narrow.h"

#include <gmock/gmock.h>

#include "tests/unit/properties.h"

namespace bisect {
namespace {

// It answers only what has been delivered, as a fleet does.
class SlowOracle : public Oracle {
 public:
  void update(Problem& /*problem*/, Evidence& evidence) override { evidence.probes = delivered; }
  void test(const Probe& probe) override { throw Waiting{{{Revision{std::to_string(probe.position)}}}}; }
  [[nodiscard]] bool insures() const override { return false; }

  std::map<size_t, Sighting> delivered;
};

RC_GTEST_PROP(Narrow, WaitsForNoMoreThanItsWidth, ()) {
  const size_t last = 2 + any_below(300);
  const size_t culprit = 1 + any_below(last);
  const size_t width = 1 + any_below(8);
  SlowOracle oracle;
  oracle.delivered = between(0, last).probes;
  const Problem problem{.prior = std::vector<double>(last + 1, 1)};
  Bracket bracket;
  while (!bracket.good) {
    try {
      bracket = narrow(problem, oracle, width);
    } catch (const Waiting& waiting) {
      RC_ASSERT(!waiting.probes.empty() && waiting.probes.size() <= width);
      for (const auto& probe : waiting.probes) {
        const size_t position = std::stoul(probe.revision.id);
        const Sighting answer{position < culprit ? Verdict::good : Verdict::bad};
        RC_ASSERT(oracle.delivered.emplace(position, answer).second);
      }
    }
  }
  RC_ASSERT(bracket.bad == culprit && bracket.first_step() == culprit);
}

RC_GTEST_PROP(Narrow, IsNotMisledByOneWrongAnswer, ()) {
  const size_t last = 2 + any_below(100);
  const size_t culprit = 1 + any_below(last);
  int until_wrong = static_cast<int>(any_below(6));
  DirectOracle oracle(
      DirectOracle::Answers::may_be_flaky, {.probes = {{last, {Verdict::bad, "", {.failures = 1}}}}},
      [&](size_t position) {
        return Sighting{(position < culprit) != (until_wrong-- == 0) ? Verdict::good : Verdict::bad};
      });
  const Bracket bracket =
      narrow({.prior = std::vector<double>(last + 1, 1), .costs = {.build_overhead = 1}}, oracle);
  RC_ASSERT(bracket.bad == culprit && bracket.first_step() == culprit);
}

}  // namespace
}  // namespace bisect
