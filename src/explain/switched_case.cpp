#include "src/explain/switched_case.h"

#include "src/search/narrow.h"

namespace bisect {
namespace {

// With fewer, a run from nothing costs little more than a guess.
constexpr size_t least_calls_for_guesses = 20;

}  // namespace

SwitchedCase::SwitchedCase(const FailingCase& failing, RunRecorder& log, const std::shared_ptr<Switch>& used)
    : failing(failing),
      log(log),
      compilers(used ? used : std::make_shared<Switch>(failing.scratch)),
      folder_(failing.scratch) {
  if (compilers->toolchain().fingerprint == failing.bad.fingerprint) calls = compilers->calls();
  compilers->set_bad(failing.bad);
  if (failing.good) compilers->set_good(*failing.good);
  if (!calls.empty()) return;
  log.show({.what = "noting each compile and link"});
  const Verdict first = verdict({.records = true});
  calls = compilers->calls();
  if (calls.empty())
    throw CannotExplain(
        "The test starts no compiler or linker of the toolchain, so it has no files or passes.");
  if (first != Verdict::bad)
    throw CannotExplain(
        "The failure does not show when bisect stands between the test and its compilers, so the file and "
        "the pass cannot be told.");
}

// The folder is the same each time, because ccache goes by the paths in a command.
Outcome SwitchedCase::run(const SwitchPlan& plan) const {
  for (const auto& part : list_folder(folder_.path())) remove_tree(part);
  return run(failing.spec, plan, {});
}

// Nothing is traced, because that would slow each of the many compiles that ccache answers for.
Outcome SwitchedCase::run(const RecipeSpec& spec, const SwitchPlan& plan,
                          std::map<std::string, fs::file_time_type> new_dates) const {
  ++log.summary().cost.tests;
  compilers->set(plan);
  RunConditions conditions = failing.conditions_in(folder_);
  conditions.libraries.clear();
  conditions.environment = compilers->variables();
  conditions.new_dates = std::move(new_dates);
  Outcome outcome = run_recipe(spec, compilers->toolchain(), conditions);
  last_plan_ = plan;
  last_verdict_ = failing.verdict(outcome);
  return outcome;
}

// A source is made newer than its object, and what was linked is made older than its objects. One unit
// always is, because a run that compiles nothing is no verdict. The early ones may only check the compiler,
// and the last may be the only ones that a recursive Makefile looks at again.
Verdict SwitchedCase::go_on(const SwitchPlan& plan) const {
  const SwitchPlan& last = last_plan_.value();
  const auto now = fs::file_time_type::clock::now();
  const auto long_ago = now - std::chrono::years(20);
  std::map<std::string, fs::file_time_type> dates;
  size_t first_step = failing.spec.cells.at(0).steps.size();
  const Unit& always = calls[calls.size() * 3 / 4].unit;
  for (const CallRecord& call : calls) {
    const Unit& unit = call.unit;
    if (unit != always && plan.gives_bad(unit) == last.gives_bad(unit) && !plan.limits.contains(unit) &&
        !last.limits.contains(unit))
      continue;
    dates[unit.file] = unit.is_link ? long_ago : now;
    first_step = std::min(first_step, call.step);
  }
  // The steps before, which may clean or configure, have been done. The later ones keep their numbers.
  RecipeSpec spec = failing.spec;
  std::fill_n(spec.cells[0].steps.begin(), first_step, Step{.argv = {"true"}});
  return failing.verdict(run(spec, plan, std::move(dates)));
}

// A command may clean first, or not bear being run twice.
bool SwitchedCase::builds_only_what_is_new() const {
  if (calls.size() < least_calls_for_guesses || !failing.spec.setup.empty() || !failing.spec.metric.empty())
    return false;
  const Verdict before = last_verdict_;
  return go_on(SwitchPlan(last_plan_.value())) == before && compilers->calls_made() < calls.size() / 2;
}

Verdict SwitchedCase::guess(const SwitchPlan& plan) const {
  if (!may_guess_ && last_plan_) may_guess_ = builds_only_what_is_new();
  if (may_guess_ != true) return verdict(plan);
  has_unproven_guess_ = true;
  return go_on(plan);
}

void SwitchedCase::prove(const std::vector<std::pair<SwitchPlan, Verdict>>& claims) const {
  if (!has_unproven_guess_) return;
  log.show({.what = "building from nothing, to be sure"});
  for (const auto& [plan, expected] : claims) {
    if (verdict(plan) != expected)
      throw CannotExplain("The build is not to be trusted to make things again.");
  }
  has_unproven_guess_ = false;
}

void SwitchedCase::search(const std::function<void()>& work) const {
  has_unproven_guess_ = false;
  try {
    work();
  } catch (const CannotExplain&) {
    if (!has_unproven_guess_) throw;
  }
  if (!std::exchange(has_unproven_guess_, false)) return;
  may_guess_ = false;
  work();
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
