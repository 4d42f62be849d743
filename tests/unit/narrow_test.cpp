#include "src/search/narrow.h"

#include <gmock/gmock.h>

#include "tests/unit/properties.h"

namespace bisect {
namespace {

// It answers only what has been delivered, as a fleet does.
class SlowOracle : public Oracle {
 public:
  Halt update(Problem& /*problem*/, Evidence& evidence) override {
    evidence.probes = delivered;
    return {};
  }
  Halt test(const Probe& probe) override { return Waiting{{{Revision{std::to_string(probe.position)}}}}; }
  [[nodiscard]] bool insures() const override { return false; }

  std::map<size_t, Sighting> delivered;
};

RC_GTEST_PROP(Narrow, ReturnsWhatItWaitsForAndNeverMoreThanItsWidth, ()) {
  const size_t last = 2 + any_below(300);
  const size_t culprit = 1 + any_below(last);
  const size_t width = 1 + any_below(8);
  SlowOracle oracle;
  oracle.delivered = between(0, last).probes;
  const Problem problem{.prior = std::vector<double>(last + 1, 1)};
  for (auto result = narrow(problem, oracle, width); result.halt; result = narrow(problem, oracle, width)) {
    const auto& probes = std::get<Waiting>(*result.halt).probes;
    RC_ASSERT(!probes.empty() && probes.size() <= width);
    for (const auto& probe : probes) {
      const size_t position = std::stoul(probe.revision.id);
      RC_ASSERT(
          oracle.delivered.emplace(position, Sighting{position < culprit ? Verdict::good : Verdict::bad})
              .second);
    }
  }
  const Bracket bracket = narrow(problem, oracle, width).value;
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
      narrow({.prior = std::vector<double>(last + 1, 1), .costs = {.build_overhead = 1}}, oracle).value;
  RC_ASSERT(bracket.bad == culprit && bracket.first_step() == culprit);
}

}  // namespace
}  // namespace bisect
