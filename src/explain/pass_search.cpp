// The first pass invocation that brings the failure about, by -opt-bisect-limit.
#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/search/repeats.h"
#include "recipes/explain/variants.h"
#include "recipes/shell/reproducer_line.h"
#include "src/explain/failing_case.h"
#include "src/search/narrow.h"

namespace bisect {
namespace {

constexpr size_t no_limit = 2'000'000'000;  // the largest int would switch the list off

struct Limited {
  Verdict verdict = Verdict::good;
  std::map<size_t, std::string> passes;
};

Limited run_limited(const FailingCase& failing, size_t step, size_t limit) {
  StepReader errors{[&](size_t ran, const StepFiles& files, std::string& text) {
    if (ran == step && is_file(files.errors)) text = read_file(files.errors);
  }};
  const Outcome outcome = failing.run(with_pass_limit(failing.spec, step, limit), failing.bad, &errors);
  return {judge(outcome, failing.criteria).verdict, passes_listed(errors.text)};
}

std::string command_for(const RecipeSpec& variant, const FailingCase& failing) {
  return reproducer_line(variant, variant.cells[0], failing.criteria.reference.begin()->second.spellings);
}

// Position n is the run with the first n invocations, so the planner's steps are the invocations.
std::optional<PassRecord> search_step(const FailingCase& failing, size_t step, Log& log) {
  const Limited whole = run_limited(failing, step, no_limit);
  if (whole.verdict != Verdict::bad)
    throw CannotExplain(
        "The failure does not show with -opt-bisect-limit given, so passes cannot be searched.");
  if (whole.passes.empty()) return std::nullopt;
  const size_t count = whole.passes.rbegin()->first;
  DirectOracle limited(DirectOracle::Answers::may_be_flaky,
                       {.probes = {{count, {Verdict::bad, "", {.failures = 1}}}}}, [&](size_t limit) {
                         log.show({.what = fmt::format("the first {} of {} pass invocations", limit, count)});
                         Verdict verdict = run_limited(failing, step, limit).verdict;
                         for (size_t runs = 1; !is_decisive(verdict) && runs < runs_for(Doubt::may_be_stray);
                              ++runs)
                           verdict = run_limited(failing, step, limit).verdict;
                         return Sighting{verdict};
                       });
  // A pass that must run is often at fault, which one run shows.
  static_cast<void>(limited.test({0}));
  const Bracket bracket = narrow({.prior = std::vector<double>(count + 1, 1)}, limited);
  if (bracket.bad == 0) return std::nullopt;
  const std::string& entry = whole.passes.at(bracket.bad);
  const size_t on = std::min(entry.find(" on "), entry.size());
  PassRecord record{.name = entry.substr(0, on),
                    .unit = entry.substr(std::min(on + 4, entry.size())),
                    .number = bracket.bad,
                    .verified = bracket.good == bracket.bad - 1,
                    .command = command_for(with_pass_limit(failing.spec, step, bracket.bad), failing)};
  if (!record.verified)
    record.note = "With fewer invocations it fails in another way, so an earlier one may be at fault.";
  return record;
}

// Clang's stack dump says when it has handed the module to LLVM.
bool is_in_front_end(const Failure& failure) {
  const bool is_past_it =
      !failure.signature.pass.empty() ||
      RE2::PartialMatch(failure.output, R"(\d\.\s+(Code generation|Optimizer|Per-\w+ optimization))");
  const bool is_drivers = RE2::PartialMatch(failure.output, R"(Program arguments: \S*[cf]lang)");
  return failure.rejects_source || (is_drivers && !is_past_it);
}

}  // namespace

PassRecord find_pass(const FailingCase& failing, Log& log) {
  const std::vector<size_t> steps = steps_with_passes(failing.spec);
  if (steps.empty())
    throw CannotExplain(
        "No step of the recipe is opt, llc, clang or flang itself, so passes cannot be searched.");
  // Leaving out an early tool's passes changes what a later one reads, which may hide the later one's bug.
  const Failure& failure = failing.criteria.reference.begin()->second;
  if (is_in_front_end(failure)) {
    return {.command = command_for(failing.spec, failing),
            .note = "It fails in the front end, before any pass has run, so no pass is involved."};
  }
  const auto at_fault = std::ranges::find_if(
      steps, [&](size_t step) { return steps_text({failing.spec.cells[0].steps[step]}) == failure.command; });
  const auto order =
      at_fault != steps.end() ? std::vector{*at_fault} : std::vector(steps.rbegin(), steps.rend());
  for (const size_t step : order) {
    if (auto record = search_step(failing, step, log)) return *record;
  }
  return {.name = failure.signature.pass,
          .command = command_for(failing.spec, failing),
          .note = fmt::format(
              "It fails with every optional pass skipped, so the fault is in one that must run{}.",
              failure.signature.pass.empty() ? "" : "; the name is from the stack dump")};
}

}  // namespace bisect
