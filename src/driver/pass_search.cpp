#include "src/driver/pass_search.h"

#include <fmt/format.h>

#include "bisect/search/planner.h"
#include "recipes/explain/variants.h"

namespace bisect {
namespace {

constexpr size_t no_limit = 2'000'000'000;  // the largest int would switch the list off

struct Limited {
  Verdict verdict = Verdict::good;
  std::map<size_t, std::string> passes;
};

Limited run_limited(const Specimen& specimen, size_t step, size_t limit) {
  Limited result;
  const Outcome outcome = specimen.run(with_pass_limit(specimen.spec, step, limit), specimen.bad,
                                       [&](size_t ran, const StepFiles& files) {
                                         if (ran == step && is_file(files.errors))
                                           result.passes = passes_listed(read_file(files.errors));
                                       });
  result.verdict = judge(outcome, specimen.criteria).verdict;
  return result;
}

// Position n is the run with the first n invocations, so the planner's steps are the invocations.
std::optional<PassRecord> search_step(const Specimen& specimen, size_t step, Log& log) {
  const Limited whole = run_limited(specimen, step, no_limit);
  if (whole.verdict != Verdict::bad)
    throw CannotExplain(
        "The failure does not show with -opt-bisect-limit given, so passes cannot be searched.");
  if (whole.passes.empty()) return std::nullopt;
  const size_t count = whole.passes.rbegin()->first;
  Problem problem{.prior = std::vector<double>(count + 1, 1)};
  Evidence evidence{.probes = {{count, {Verdict::bad}}, {0, {run_limited(specimen, step, 0).verdict}}}};
  if (evidence.probes.at(0).verdict == Verdict::bad) return std::nullopt;
  Action action;
  while (std::holds_alternative<Probe>(action = plan_next(problem, evidence).action)) {
    const size_t limit = std::get<Probe>(action).position;
    log.show({.what = fmt::format("the first {} of {} pass invocations", limit, count)});
    evidence.probes[limit] = {run_limited(specimen, step, limit).verdict};
  }
  const Bracket bracket = std::get<Bracket>(action);
  if (bracket.bad == 0) return std::nullopt;
  const std::string& entry = whole.passes.at(bracket.bad);
  const size_t on = std::min(entry.find(" on "), entry.size());
  PassRecord record{.name = entry.substr(0, on),
                    .unit = entry.substr(std::min(on + 4, entry.size())),
                    .number = bracket.bad,
                    .verified = bracket.good == bracket.bad - 1,
                    .command = steps_text(with_pass_limit(specimen.spec, step, bracket.bad).cells[0].steps)};
  if (!record.verified)
    record.note = "With fewer invocations it fails in another way, so an earlier one may be at fault.";
  return record;
}

}  // namespace

PassRecord find_pass(const Specimen& specimen, Log& log) {
  const std::vector<size_t> steps = steps_with_passes(specimen.spec);
  if (steps.empty())
    throw CannotExplain("No step of the recipe is opt, llc or clang itself, so passes cannot be searched.");
  // Leaving out an early tool's passes changes what a later one reads, which may hide the later one's bug.
  const Failure& failure = specimen.criteria.reference.begin()->second;
  const auto failing = std::find_if(steps.begin(), steps.end(), [&](size_t step) {
    return steps_text({specimen.spec.cells[0].steps[step]}) == failure.command;
  });
  const auto order =
      failing != steps.end() ? std::vector{*failing} : std::vector(steps.rbegin(), steps.rend());
  for (const size_t step : order) {
    if (auto record = search_step(specimen, step, log)) return *record;
  }
  return {.name = failure.signature.pass,
          .command = steps_text(specimen.spec.cells[0].steps),
          .note = fmt::format(
              "It fails with every optional pass skipped, so the fault is in one that must run{}.",
              failure.signature.pass.empty() ? "" : "; the name is from the stack dump")};
}

}  // namespace bisect
