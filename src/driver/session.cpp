#include "src/driver/session.h"

#include "bisect/base/error.h"
#include "src/driver/check.h"
#include "src/driver/explain.h"
#include "src/driver/findings.h"
#include "src/driver/investigation.h"
#include "src/driver/layers.h"
#include "src/driver/metric_investigation.h"
#include "src/driver/release_hints.h"
#include "src/driver/reproduction.h"

namespace bisect {
namespace {

constexpr int most_fresh_starts = 8;

void bisect_recipe(Lab& lab, size_t recipe, Find find) {
  lab.restore_builder();
  for (int start = 0; start < most_fresh_starts; ++start) {
    const auto bad = reproduce(lab, recipe, find);
    if (!bad) return;
    const ReleaseHints hints = consult_releases(lab, recipe, *bad);
    Bench bench = lab.bench(recipe);
    bench.should_be_good = hints.should_be_good;
    try {
      return Investigation(bench, *bad).run(lab.good(), hints.newest_good, find);
    } catch (const OnlySlow&) {
      lab.journal().note("What looked like a hang was only slow, so the failure is looked at again.");
      RecipeRecord& record = lab.record(recipe);
      record = {.name = record.name, .reproducer = record.reproducer, .script = record.script};
    }
  }
  throw MachineError("the test's run time varies too much to tell a hang from a slow run. Give --timeout.");
}

void preview_recipe(Lab& lab, size_t recipe) {
  if (!lab.good() || !lab.bad()) throw UsageError("--dry-run needs both --good and --bad.");
  // A stored toolchain makes the failure's clues free to have.
  const Revision& bad = *lab.bad();
  if (lab.timeline().is_ready(bad) || lab.prober(recipe).recall(bad) != nullptr)
    take_reference(lab, recipe, bad);
  Bench bench = lab.bench(recipe);
  bench.should_be_good = consult_releases(lab, recipe, bad).should_be_good;
  const Route route = lab.timeline().route(*lab.good(), bad);
  bench.record.plan = RouteSearch(bench, route).preview();
  bench.record.outcome = RunOutcome::checked;
}

void rank_findings(const Lab& lab) {
  std::vector<FindingRecord*> all;
  for (auto& recipe : lab.journal().summary().recipes) {
    for (auto& finding : recipe.findings) all.push_back(&finding);
  }
  for (FindingRecord* finding : all) {
    finding->age_rank = std::count_if(all.begin(), all.end(), [&](const FindingRecord* other) {
      return other != finding &&
             lab.timeline().is_older(other->finding.candidates.back(), finding->finding.candidates.back());
    });
  }
  for (auto& recipe : lab.journal().summary().recipes) link_reverts(recipe.findings);
}

std::vector<Errand> run_recipes(Lab& lab, const Request& request, const Invocation& invocation) {
  Journal& journal = lab.journal();
  if (lab.workshop() != nullptr) journal.say("Build: " + lab.workshop()->builder().description() + ".");
  lab.set_fleet_size(invocation.fleet_size);
  std::vector<Errand> errands;
  RunOutcome worst = RunOutcome::found;  // the enumeration is in that order
  for (size_t recipe = 0; recipe < lab.recipe_count(); ++recipe) {
    if (lab.recipe_count() > 1)
      journal.say(
          fmt::format("Recipe {} of {}: {}", recipe + 1, lab.recipe_count(), lab.record(recipe).name));
    if (invocation.dry_run) {
      preview_recipe(lab, recipe);
    } else if (request.task == Task::check) {
      check_toolchains(lab, recipe);
    } else if (request.task != Task::search) {
      explain_bad_end(lab, recipe, request.task);
    } else if (const std::string& metric = lab.spec(recipe).metric; !metric.empty()) {
      Bench bench = lab.bench(recipe);
      investigate_metric(bench, lab.good().value(), lab.bad().value(), {metric, request.least_effect});
    } else {
      try {
        bisect_recipe(lab, recipe, request.find);
      } catch (const NeedsProbes& needed) {
        for (auto& errand : issue_errands(lab, recipe, needed)) errands.push_back(std::move(errand));
        journal.summary().message = "It waits for the results of probes.";
      }
      if (request.explain) explain_findings(lab, recipe);
    }
    worst = std::max(worst, lab.record(recipe).outcome);
  }
  rank_findings(lab);
  journal.summary().outcome = worst;
  return errands;
}

}  // namespace

std::vector<Errand> carry_out_run(const Request& request, std::int64_t run, const Invocation& invocation,
                                  const Home& home, Store& store, Log& console) {
  auto lock = FileLock::try_take(home.run_lock(run));
  if (!lock) {
    console.say(fmt::format("Another bisect is working on run {}; waiting for it.", run));
    lock = FileLock::wait_for(home.run_lock(run));
  }
  remove_tree(home.scratch(run));  // left by a run that was killed
  const RunRecord before = store.run(run).value();
  Journal journal(store, run, console);
  std::vector<Errand> errands;
  try {
    bool fresh = invocation.fresh;
    const LabMaker make_lab = [&](const Request& exact) {
      auto lab = std::make_unique<Lab>(exact, home, home.scratch(run), journal, std::exchange(fresh, false));
      journal.begin();
      return lab;
    };
    const bool both_moved =
        request.build.layer.good != request.build.layer.bad && request.task == Task::search;
    const Request settled =
        both_moved && !invocation.dry_run ? with_one_moving_layer(request, make_lab, journal) : request;
    errands = run_recipes(*make_lab(settled), settled, invocation);
  } catch (const std::exception& error) {
    if (!journal.has_begun()) throw;
    if (dynamic_cast<const UsageError*>(&error) != nullptr && !before.probes.empty()) {
      store.restore_run(before);
      throw;
    }
    if (dynamic_cast<const Interrupted*>(&error) == nullptr) {
      journal.summary().outcome = RunOutcome::error;
      journal.summary().message = error.what();
    }
    journal.save();
    throw;
  }
  journal.save();
  remove_tree(home.scratch(run));
  return errands;
}

}  // namespace bisect
