#include "src/search/narrow.h"

#include "bisect/base/clock.h"
#include "bisect/base/interrupt.h"
#include "bisect/search/repeats.h"
#include "bisect/search/spread.h"

namespace bisect {
namespace {

// Several probes split the belief evenly, in place of the planner's one. A repeat keeps its place among them.
std::vector<Probe> probes_for_round(const Problem& problem, const Evidence& evidence, const Probe& chosen,
                                    size_t width) {
  if (width == 1) return {chosen};
  const bool keeps_place = evidence.is_flaky || evidence.probes.contains(chosen.position);
  std::vector<Probe> probes;
  if (keeps_place) probes.push_back(chosen);
  for (const size_t other : spread_probes(problem, evidence, width - probes.size())) {
    if (!keeps_place || other != chosen.position) probes.push_back({other});
  }
  return probes.empty() ? std::vector{chosen} : probes;
}

Plan plan_on_facts(Problem& problem, const Evidence& evidence, Oracle& oracle) {
  while (true) {
    const Stopwatch watch;
    Plan plan = plan_next(problem, evidence);
    const double seconds = watch.seconds();
    const auto* transplant = std::get_if<Transplant>(&plan.action);
    if (transplant != nullptr && oracle.fit(problem, *transplant)) continue;
    oracle.announce(problem, evidence, plan, seconds);
    return plan;
  }
}

}  // namespace

Bracket narrow(Problem problem, Oracle& oracle, size_t width) {
  Evidence evidence;
  while (true) {
    throw_if_interrupted();
    evidence.keep_only_own_doings();
    oracle.update(problem, evidence);
    problem.most_repeats = 0;
    if (oracle.insures() || evidence.is_flaky)
      problem.most_repeats =
          most_repeats(evidence.is_flaky, problem.costs.test_seconds, oracle.seconds_so_far());
    const Plan plan = plan_on_facts(problem, evidence, oracle);
    const Action& action = plan.action;
    if (const auto* probe = std::get_if<Probe>(&action)) {
      enter_probe(evidence, plan);
      together(probes_for_round(problem, evidence, *probe, width),
               [&](const Probe& one) { oracle.test(one); });
    } else if (const auto* transplant = std::get_if<Transplant>(&action)) {
      enter_transplant(evidence, plan, oracle.transplant(problem, *transplant));
    } else if (oracle.accepts(std::get<Bracket>(action))) {
      return std::get<Bracket>(action);
    }
  }
}

void DirectOracle::update(Problem& problem, Evidence& evidence) {
  known.spending = evidence.spending;
  evidence = known;
  problem.costs.test_seconds = slowest_;
  if (update_costs) update_costs(problem, evidence);
}

void DirectOracle::test(const Probe& probe) {
  const Stopwatch watch;
  const Sighting answer = ask_(probe.position);
  slowest_ = std::max(slowest_, watch.seconds());
  const auto [entry, is_new] = known.probes.try_emplace(probe.position, answer);
  Runs& runs = entry->second.runs;
  if (is_decisive(answer.verdict)) ++(answer.verdict == Verdict::bad ? runs.failures : runs.passes);
  known.repeats += is_new ? 0 : 1;
  known.is_flaky |= runs.failures > 0 && runs.passes > 0;
}

}  // namespace bisect
