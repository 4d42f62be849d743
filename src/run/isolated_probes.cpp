#include "src/run/isolated_probes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "src/explain/explainer.h"
#include "src/explain/switched_recipe.h"
#include "src/search/restarts.h"

namespace bisect {
namespace {

// Finding the files takes two builds of the program, and about ten runs without any.
constexpr size_t least_compiles = 20;
constexpr size_t least_commits = 16;
constexpr double usual_probes = 10;

}  // namespace

void try_isolated_probes(RunContext& run, size_t recipe, const Revision& bad,
                         const std::optional<Toolchain>& good_release) try {
  Prober& prober = run.prober(recipe);
  const Observation& seen = prober.seen(bad);
  if (run.builder() == nullptr || run.request.on_fleet || seen.runs.empty() ||
      seen.runs[0].cells.size() != 1 || seen.runs[0].cells[0].compiles < least_compiles)
    return;
  if (run.good && run.line().route(*run.good, bad).revisions.size() < least_commits) return;
  // It takes two whole toolchains, which the search might otherwise never build.
  const auto is_worth_having = [&](const Revision& end) {
    return run.own_builds()->stock(end).is_ready ||
           usual_probes * seen.runs[0].seconds() > run.recorder.summary().cost.build_seconds;
  };
  const bool has_good = good_release || (run.good && is_worth_having(*run.good));
  if (!has_good || !is_worth_having(bad) || !run.tried_isolating.insert(recipe).second) return;

  run.recorder.set_heading("looking for the files that the failure needs");
  FailingCase failing = Explainer(run.spec(recipe), bad, good_release ? std::nullopt : run.good, true, prober,
                                  run.toolchains(), run.runner(recipe).conditions(), run.recorder)
                            .failing();
  if (good_release) failing.good = good_release;
  const SwitchedCase test(failing, run.recorder);
  const std::set<Unit> isolated = isolate(test).bad;
  Words names;
  for (const Unit& unit : isolated) names.push_back(unit.is_link ? "the link of " + unit.file : unit.file);
  run.recorder.say(
      fmt::format("The failure needs only {}, so the probes compile no more. The proof runs the whole test.",
                  fmt::join(names, " and ")));
  // The other objects are the good toolchain's, and are compiled once for the whole search.
  run.steer_with(recipe, std::make_shared<SwitchedRecipe>(run.recipe(recipe), test.compilers,
                                                          SwitchPlan{.is_bad = false, .others = isolated},
                                                          failing.good.value().fingerprint));
  throw StartAgain{};
} catch (const CannotExplain& reason) {
  run.recorder.say(fmt::format("{} So each probe runs the whole test.", reason.what()));
}

}  // namespace bisect
