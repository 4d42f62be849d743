#include "src/run/front_end_check.h"

#include <fmt/format.h>

#include "bisect/base/secrets.h"
#include "recipes/front_ends/stand_in.h"
#include "recipes/run/runner.h"

namespace bisect {
namespace {

// A front end has its own handler for crashes, so those cannot be compared by their stacks.
bool crash_alike(const Failure& real, const Failure& ours) {
  if (!real.is_breakdown() || !ours.is_breakdown() || real.step != ours.step) return false;
  // A release has no assertions, and goes on to crash.
  return real.kind == FailureKind::crash &&
         (ours.kind == FailureKind::crash || ours.kind == FailureKind::assertion);
}

// Of several, most would be other people's code, and have nothing to do with the failure.
FrontEndRecord record_of(const std::string& release, const std::vector<fs::path>& modules) {
  constexpr std::uintmax_t largest_module = 2 << 20;
  if (modules.size() != 1)
    return {release, "",
            fmt::format("there are {} modules; --explain gives the one at fault", modules.size())};
  if (fs::file_size(modules[0]) > largest_module)
    return {release, "", "it is larger than 2 MB; --explain gives it"};
  return {release, read_file(modules[0])};
}

}  // namespace

bool front_end_agrees(RunContext& run, size_t recipe) {
  RecipeSpec spec = run.spec(recipe);
  RecipeRecord& record = run.record(recipe);
  if (spec.front_end.empty() || record.front_end) return true;
  const std::string release = front_end_release(spec);
  run.recorder.show({.what = "testing with " + release + " itself"});
  const LocalRunner& runner = run.runner(recipe);
  const ScratchFolder kept(runner.conditions().scratch);
  const ScratchFolder scratch(runner.conditions().scratch);
  const fs::path ir = kept.path() / "modules";
  fs::create_directory(ir);
  const Toolchain real = with_front_end({.revision = release}, spec, kept.path() / "bin", ir);
  spec.front_end.clear();
  const Outcome outcome = run_recipe(
      spec, real, {scratch.path(), runner.limits.limit(Patience::high), {{"BISECT_WRITABLE", kept.path()}}});
  const Criteria& criteria = run.prober(recipe).criteria();
  const Judgement judgement = judge(outcome, criteria);
  const auto crashes_alike = [&](const Cell& cell) {
    return cell.failure && criteria.reference.contains(cell.name) &&
           crash_alike(*cell.failure, criteria.reference.at(cell.name));
  };
  if (judgement.verdict == Verdict::bad || std::ranges::any_of(outcome.cells, crashes_alike)) {
    record.front_end = record_of(release, list_folder(ir));
    return true;
  }
  record.message = fmt::format(
      "With the bad end's opt and llc in the place of its own LLVM, {} fails otherwise than it does by "
      "itself ({}). So a "
      "search would be about another failure, and no revision is named.",
      release, judgement.verdict == Verdict::good ? "it passes" : masked(judgement.detail));
  return false;
}

}  // namespace bisect
