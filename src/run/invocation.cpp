#include "src/run/invocation.h"

#include "bisect/base/error.h"
#include "bisect/sandbox/back_end.h"
#include "src/run/check.h"
#include "src/run/explaining.h"
#include "src/run/helpers.h"
#include "src/run/inside.h"
#include "src/run/layers.h"
#include "src/run/recipe_search.h"

namespace bisect {
namespace {

void run_recipes(RunContext& run) {
  RunRecorder& recorder = run.recorder;
  if (const BackEnd& sandbox = chosen_back_end(); !sandbox.protects)
    recorder.note("There is no sandbox here. A test runs in " + sandbox.description + ".");
  for (const auto& note : run.request.notes) recorder.note(note);
  const size_t count = run.request.recipes.size();
  if (run.builder() != nullptr) recorder.say("Build: " + run.builder()->facts().description + ".");
  for (size_t recipe = 0; recipe < count; ++recipe) {
    recorder.summary().progress = {.recipe = recipe};
    if (count > 1)
      recorder.say(fmt::format("Recipe {} of {}: {}", recipe + 1, count, run.record(recipe).name));
    if (run.invocation.dry_run) {
      preview_recipe(run, recipe);
    } else if (run.request.task == Task::check) {
      check_toolchains(run, recipe);
    } else if (run.request.task != Task::search) {
      explain_bad_end(run, recipe);
    } else {
      search_recipe(run, recipe);
      explain_findings(run, recipe);
    }
  }
  rank_findings(run.line(), recorder.summary().recipes);
}

// The enumeration is in that order.
RunOutcome worst_outcome(const std::vector<RecipeRecord>& recipes) {
  return std::ranges::max(recipes, {}, &RecipeRecord::outcome).outcome;
}

// The answer of a run that had finished is not given up for that.
void note_early_error(const std::exception& error, RunRecord run, Store& store) {
  if (run.summary.outcome < RunOutcome::interrupted || dynamic_cast<const UsageError*>(&error) != nullptr ||
      dynamic_cast<const Interrupted*>(&error) != nullptr)
    return;
  run.summary.outcome = RunOutcome::error;
  run.summary.message = error.what();
  store.save_summary(run.id, run.summary);
}

}  // namespace

void carry_out_run(const Request& request, std::int64_t run, Invocation invocation, const Home& home,
                   Store& store, Log& console) {
  auto lock = FileLock::try_take(home.run_lock(run));
  if (!lock) {
    console.say(fmt::format("Another bisect is working on run {}; waiting for it.", run));
    lock = FileLock::wait_for(home.run_lock(run));
  }
  remove_tree(home.scratch(run));  // left by a run that was killed
  const RunRecord before = store.run(run).value();
  invocation.resumes = before.summary.outcome == RunOutcome::interrupted && !before.probes.empty();
  RunRecorder recorder(store, run, console);
  recorder.on_lead = invocation.on_lead;
  recorder.tells_verdicts = request.task != Task::check;
  try {
    with_helpers(request, invocation, recorder, [&](const Request& whole, Invocation& watched) {
      const auto begin = [&] {
        watched.fresh = false;
        recorder.begin();
      };
      const ContextMaker make_context = [&](const Request& exact) {
        auto context = std::make_unique<RunContext>(exact, watched, home, recorder);
        begin();
        return context;
      };
      const bool both_moved = whole.build.layer.good != whole.build.layer.bad && whole.task == Task::search;
      const Request exact =
          both_moved && !invocation.dry_run ? with_one_moving_layer(whole, make_context, recorder) : whole;
      auto context = std::make_unique<RunContext>(exact, watched, home, recorder);
      // Proving a bump again could take two whole builds of the dependency.
      if (!invocation.fresh && !recorder.has_begun() && store.marks(run).empty() &&
          was_following_pins(before.summary, exact, recorder.summary().setup)) {
        recorder.take_up(before.summary);
      } else {
        begin();
        run_recipes(*context);
      }
      context.reset();
      recorder.summary().outcome = RunOutcome::interrupted;
      follow_pins(exact, invocation, home, recorder,
                  [&](const Request& inner, std::int64_t id, Invocation how) {
                    carry_out_run(inner, id, std::move(how), home, store, recorder);
                  });
      recorder.summary().outcome = worst_outcome(recorder.summary().recipes);
    });
  } catch (const std::exception& error) {
    if (!recorder.has_begun()) {
      note_early_error(error, before, store);
      throw;
    }
    if (dynamic_cast<const UsageError*>(&error) != nullptr && !before.probes.empty()) {
      store.restore_run(before);
      throw;
    }
    if (dynamic_cast<const Interrupted*>(&error) == nullptr) {
      recorder.summary().outcome = RunOutcome::error;
      recorder.summary().message = error.what();
    }
    recorder.save();
    throw;
  }
  recorder.save();
  remove_tree(home.scratch(run));
}

}  // namespace bisect
