#include "src/explain/switched_case.h"

#include "src/search/narrow.h"

namespace bisect {

SwitchedCase::SwitchedCase(const FailingCase& failing, RunRecorder& log)
    : failing(failing), log(log), compilers(failing.bad, failing.good, failing.scratch) {
  log.show({.what = "noting each compile and link"});
  const Verdict first = verdict({.records = true});
  calls = compilers.calls();
  if (calls.empty())
    throw CannotExplain(
        "The test starts no compiler or linker of the toolchain, so it has no files or passes.");
  if (first != Verdict::bad)
    throw CannotExplain(
        "The failure does not show when bisect stands between the test and its compilers, so the file and "
        "the pass cannot be told.");
}

// Nothing is traced, because that would slow each of the many compiles that ccache answers for.
Outcome SwitchedCase::run(const SwitchPlan& plan) const {
  ++log.summary().cost.tests;
  compilers.set(plan);
  const ScratchFolder folder(failing.scratch);
  RunConditions conditions = failing.conditions_in(folder);
  conditions.libraries.clear();
  conditions.environment = compilers.variables();
  return run_recipe(failing.spec, compilers.toolchain(), conditions);
}

std::vector<Unit> units_of(const std::vector<CallRecord>& calls) {
  std::vector<Unit> units;
  std::set<Unit> seen;
  for (const auto& call : calls) {
    if (seen.insert(call.unit).second) units.push_back(call.unit);
  }
  return units;
}

Bracket first_bad(std::vector<double> prior, bool starts_good, const std::function<Verdict(size_t)>& ask) {
  Evidence known{.probes = {{prior.size() - 1, {Verdict::bad}}}};
  if (starts_good) known.probes[0] = {Verdict::good};
  DirectOracle oracle(DirectOracle::Answers::are_final, known,
                      [&](size_t position) { return Sighting{ask(position)}; });
  // It is often bad, which one run shows.
  if (!starts_good) oracle.test({0});
  return narrow({.prior = std::move(prior)}, oracle);
}

}  // namespace bisect
