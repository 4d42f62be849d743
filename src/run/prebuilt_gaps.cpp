#include "src/run/prebuilt_gaps.h"

#include <fmt/format.h>

#include "bisect/base/disk_space.h"
#include "recipes/judge/judge.h"
#include "src/run/recipe_search.h"

namespace bisect {

void compile_across_gap(RunContext& run, size_t recipe) {
  const RecipeRecord first = run.record(recipe);
  const auto lacks_binaries = [](const ObstacleRecord& obstacle) {
    return obstacle.verdict == Verdict::unbuildable;
  };
  if (run.toolchains().facts().profile != Profile::prebuilt || run.request.on_fleet ||
      run.request.find != Find::implied || first.outcome != RunOutcome::ambiguous ||
      first.findings.size() != 1 ||
      std::none_of(first.findings[0].obstacles.begin(), first.findings[0].obstacles.end(), lacks_binaries))
    return;
  const Finding& gap = first.findings[0].finding;
  const auto ends = std::pair(run.good, run.bad);
  std::string obstacle;
  try {
    if (!run.compile_instead()) return;
    run.good = run.line().revision(gap.previous);
    run.bad = run.line().revision(gap.candidates.back());
    if (gap.kind == FindingKind::fix) std::swap(run.good, run.bad);
    run.recorder.note(fmt::format("Binaries are missing among the last {}, so those are compiled: {}.",
                                  counted(gap.candidates.size(), "candidate"),
                                  run.builder()->facts().description));
    run.start_record(recipe);
    search_with_this_builder(run, recipe);
    obstacle = run.record(recipe).message;
  } catch (const UsageError& error) {
    obstacle = error.what();
  } catch (const DiskFull&) {
    throw;
  } catch (const MachineError& error) {
    obstacle = error.what();
  }
  std::tie(run.good, run.bad) = ends;
  auto& findings = run.record(recipe).findings;
  const bool is_narrower =
      findings.size() == 1 && findings[0].finding.candidates.size() < gap.candidates.size();
  // Our build has assertions that the binaries may lack, and another bug may trip one of them.
  const auto& failure = run.record(recipe).failure;
  if (is_narrower && first.failure && failure && !same_failure(*first.failure, *failure)) {
    obstacle = fmt::format("Those builds fail in another way ({}), which changes at {}.", failure->summary,
                           short_id(findings[0].finding.candidates.back()));
  } else if (is_narrower) {
    // That was tried at the end of the gap, not at the user's bad end.
    findings[0].moves_cleanly = findings[0].cures = std::nullopt;
    return;
  }
  run.recorder.note("Compiling has not narrowed it. " + obstacle);
  run.record(recipe) = first;
  run.use_profile(std::nullopt);
}

}  // namespace bisect
