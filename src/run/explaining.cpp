#include "src/run/explaining.h"

#include "bisect/base/error.h"
#include "bisect/base/secrets.h"
#include "builders/halide/halide_toolchain.h"
#include "src/explain/explainer.h"
#include "src/explain/switched_recipe.h"
#include "src/run/recipe_search.h"

namespace bisect {
namespace {

Explainer explainer_for(RunContext& run, size_t recipe, const Revision& bad,
                        const std::optional<Revision>& good) {
  const bool good_is_older = good && run.line().oldest_first({good->id, bad.id}).front() == good->id;
  return {run.spec(recipe),
          bad,
          good,
          good_is_older,
          run.prober(recipe),
          run.toolchains(),
          run.runner(recipe).conditions(),
          run.recorder};
}

// Among releases, one that passes is free to find.
std::optional<Revision> good_for_reducing(RunContext& run, size_t recipe, const Revision& bad) {
  if (run.good || run.builder() != nullptr) return run.good;
  for (const auto& side :
       {run.line().before(bad, RevisionLine::all), run.line().after(bad, RevisionLine::all)}) {
    for (const auto& release : side) {
      if (run.prober(recipe).probe_firmly(release) == Verdict::good) return release;
    }
  }
  return std::nullopt;
}

// It spares a whole build of the user's program. A failure that the switch itself causes would show with the
// good toolchain too, which gets the same switch. Null if the test is to be run as it is.
std::shared_ptr<Switch> reproduce_through_switch(RunContext& run, size_t recipe) {
  const RecipeSpec spec = run.spec(recipe);
  const Needs needs = run.recipe(recipe)->needs();
  const auto compiles = [](const fs::path& program) { return is_compiler(program.filename()); };
  if (run.request.task != Task::pass || !run.good || spec.cells.size() != 1 || !spec.front_end.empty() ||
      needs_halide(needs) || std::ranges::any_of(needs.programs, compiles))
    return nullptr;
  auto compilers = std::make_shared<Switch>(run.runner(recipe).conditions().scratch);
  run.steer_with(
      recipe, std::make_shared<SwitchedRecipe>(run.recipe(recipe), compilers, SwitchPlan{.records = true}));
  if (reproduce(run, recipe)) return compilers;
  run.replace_recipe(recipe, spec);
  run.start_record(recipe);
  return nullptr;
}

// Across the finding, from its good side to its bad.
Explainer explainer_for(RunContext& run, size_t recipe, const Finding& finding) {
  const bool is_cause = finding.kind == FindingKind::cause;
  return explainer_for(run, recipe, run.line().revision(is_cause ? finding.revision : finding.previous),
                       run.line().revision(is_cause ? finding.previous : finding.revision));
}

// The finding stands, whatever goes wrong below it.
void attempt_part(RunRecorder& recorder, const std::function<void()>& part) {
  try {
    part();
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& reason) {
    recorder.note(reason.what());
  }
  recorder.save();
}

void explain_finding(RunContext& run, size_t recipe, FindingRecord& record) {
  const auto attempt = [&](const std::function<void()>& part) { attempt_part(run.recorder, part); };
  Explained& explained = record.explained;
  attempt([&] {
    Explainer explainer = explainer_for(run, recipe, record.finding);
    attempt([&] { explainer.find_pass(explained); });
    if (record.finding.kind != FindingKind::cause) explained.exposed.reset();
    if (explained.pass && !explained.pass->name.empty())
      run.recorder.say(fmt::format("The pass is {}.", explained.pass->name));
    attempt([&] { explainer.check_program(explained); });
    attempt([&] { explainer.reduce(explained); });
    explained.output_diff = masked(explainer.output_diff(explained.reduced));
  });
}

// It takes no build, so it is done unasked where both sides are at hand. What cannot be told is left unsaid.
void check_exposure(RunContext& run, size_t recipe, FindingRecord& record) try {
  const Finding& finding = record.finding;
  const auto& failure = run.record(recipe).failure;
  const auto is_at_hand = [&](const std::string& id) {
    return run.toolchains().stock(run.line().revision(id)).is_ready;
  };
  const bool is_in_a_pass =
      failure && failure->is_breakdown() && !failure->is_runaway() &&
      (!failure->signature.pass.empty() || contains(failure->output, "Stack dump:") ||
       failure->kind == FailureKind::verifier || failure->kind == FailureKind::fatal_error);
  if (!is_in_a_pass || finding.kind != FindingKind::cause || !finding.verified || run.request.on_fleet ||
      !is_at_hand(finding.revision) || !is_at_hand(finding.previous))
    return;
  explainer_for(run, recipe, finding).check_exposure(record.explained);
} catch (const CannotExplain&) {
  record.explained.exposed.reset();
}

}  // namespace

void explain_bad_end(RunContext& run, size_t recipe) try {
  RecipeRecord& record = run.record(recipe);
  const bool has_metric = !run.spec(recipe).metric.empty();
  const std::shared_ptr<Switch> used = has_metric ? nullptr : reproduce_through_switch(run, recipe);
  const auto bad = has_metric || used ? run.bad : reproduce(run, recipe);
  if (!bad) return;
  const bool reduces = run.request.task == Task::reduce;
  const auto good = reduces ? good_for_reducing(run, recipe, *bad) : run.good;
  // `pass` sees whether the good end passes as it compiles each file with it. But only a run that ends can
  // tell a hang from a slow test.
  if ((reduces || run.prober(recipe).seeks_hang()) && good &&
      run.prober(recipe).probe_firmly(*good) != Verdict::good) {
    record.outcome = RunOutcome::not_reproduced;
    record.message = fmt::format("The good end, {}, does not pass. Give another --good.", short_id(good->id));
    return;
  }
  Explainer explainer = explainer_for(run, recipe, *bad, good);
  explainer.used_switch = used;
  if (reduces) {
    explainer.reduce(record.explained);
    if (!record.explained.reduced)
      throw CannotExplain(
          "The test has no input to reduce. It must name IR, MIR, MLIR, C or C++, or crash the compiler.");
  } else {
    explainer.find_pass(record.explained);
  }
  // The good end is not the parent of anything here.
  record.explained.exposed.reset();
  record.outcome = RunOutcome::checked;
} catch (const CannotExplain& reason) {
  RecipeRecord& record = run.record(recipe);
  if (!record.explained.isolated || run.request.task == Task::reduce) throw UsageError("{}", reason.what());
  run.recorder.note(reason.what());
  record.outcome = RunOutcome::checked;
}

void explain_findings(RunContext& run, size_t recipe) {
  if (run.record(recipe).findings.empty()) return;
  run.recorder.summary().progress.left.reset();
  if (run.request.explain) {
    // Reducing can take an hour, and the user may need no more than the commit.
    run.recorder.set_heading("looking below the commit");
    if (run.invocation.on_findings) run.invocation.on_findings(recipe);
  }
  for (FindingRecord& record : run.record(recipe).findings) {
    if (record.finding.revision.empty() || record.was_hidden) continue;
    if (run.request.explain) {
      explain_finding(run, recipe, record);
    } else {
      attempt_part(run.recorder, [&] { check_exposure(run, recipe, record); });
    }
  }
}

}  // namespace bisect
