#include "src/run/partial_choice.h"

#include "src/hints/test_watcher.h"
#include "src/search/partial_checks.h"
#include "src/search/restarts.h"

namespace bisect {
namespace {

using Level = PartialToolchains::Level;

// Without a back end `opt` has other costs, and so may write other code at every revision. Only a crash is
// therefore sought in that way.
bool are_crashes(const Reference& failures) {
  return !failures.empty() && std::all_of(failures.begin(), failures.end(), [](const auto& cell) {
    return has(std::array{FailureKind::crash, FailureKind::assertion, FailureKind::verifier},
               cell.second.kind);
  });
}

Words functions_run(LocalRunner& runner, const Revision& revision) {
  Words functions;
  for (const auto& [name, has_run] :
       traced_run(runner, revision, runner.limits.limit(Patience::normal)).coverage) {
    if (has_run && !contains(name, "(")) functions.push_back(name);
  }
  return functions;
}

}  // namespace

Extent extent_of_bad_end(RunContext& run, size_t recipe, Until until) {
  PartialToolchains* partial = run.partial_builds();
  if (partial == nullptr || !partial->are_made()) return Extent::enough;
  const BuilderFacts& builder = run.builder()->facts();
  if (until == Until::verified)
    return builder.partial_builds == PartialBuilds::dependable ? Extent::enough : Extent::whole;
  if (!builder.may_do_without_back_ends || partial->has_level()) return Extent::enough;

  Prober& prober = run.prober(recipe);
  partial->try_level(Level::without_back_ends);
  const Observation& seen = prober.observe({run.bad.value()});
  if (!seen.is_partial) {
    partial->try_level(Level::with_back_ends);
  } else if (seen.unbuildable || are_crashes(commonest_failure(seen, prober.criteria()))) {
    partial->keep_level();
  } else {
    throw Contradiction{.what = "The bad end does not crash without its back end.",
                        .is_about_partial_build = true};
  }
  return Extent::enough;
}

void try_partial_builds(RunContext& run, size_t recipe) {
  PartialToolchains* partial = run.partial_builds();
  if (partial == nullptr || !partial->are_made()) return;
  Prober& prober = run.prober(recipe);
  const Revision& bad = run.bad.value();
  const Observation seen = prober.seen(bad);
  const Failure& failure = run.record(recipe).failure.value();
  // That is how an option shows whose file was left out.
  if (seen.is_partial && failure.kind == FailureKind::rejected_input && !failure.by_status_alone &&
      !failure.rejects_source)
    compare_with_whole_build(prober, bad);

  // A trial is cheap only where the objects are at hand, and a hang would take its whole time limit.
  const Stock stock = run.toolchains().stock(bad);
  if (partial->has_level() || !stock.is_ready || !stock.has_objects || seen.is_from_users_build ||
      seen.is_side || failure.is_runaway())
    return;
  std::vector<Level> levels;
  if (run.builder()->facts().may_do_without_back_ends && are_crashes(prober.reference()))
    levels.push_back(Level::without_back_ends);
  if (!seen.is_partial) levels.push_back(Level::with_back_ends);
  const Words functions = levels.empty() ? Words{} : functions_run(run.runner(recipe), seen.revision);
  for (const Level level : levels) {
    partial->try_level(level, functions);
    if (shows_failure_in_part(prober, seen.revision)) return partial->keep_level();
  }
  if (!seen.is_partial)
    return partial->give_up("The bad end does not fail in the same way on a partial build.");
  partial->try_level(Level::with_back_ends);
  partial->keep_level();
}

}  // namespace bisect
