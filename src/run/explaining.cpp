#include "src/run/explaining.h"

#include "bisect/base/error.h"
#include "bisect/base/secrets.h"
#include "src/explain/explainer.h"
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

}  // namespace

void explain_bad_end(RunContext& run, size_t recipe) try {
  const auto bad = reproduce(run, recipe);
  if (!bad) return;
  RecipeRecord& record = run.record(recipe);
  const auto good = run.request.task == Task::reduce ? good_for_reducing(run, recipe, *bad) : std::nullopt;
  if (good && run.prober(recipe).probe_firmly(*good) != Verdict::good) {
    record.outcome = RunOutcome::not_reproduced;
    record.message = fmt::format("The good end, {}, does not pass. Give another --good.", short_id(good->id));
    return;
  }
  Explainer explainer = explainer_for(run, recipe, *bad, good);
  if (run.request.task == Task::pass) record.explained.pass = explainer.pass();
  if (run.request.task == Task::reduce) record.explained.reduced = explainer.reduction();
  record.outcome = RunOutcome::checked;
} catch (const CannotExplain& reason) {
  throw UsageError("{}", reason.what());
}

void explain_findings(RunContext& run, size_t recipe) {
  const auto attempt = [&](const std::function<void()>& part) {
    try {
      part();
    } catch (const CannotExplain& reason) {
      run.recorder.note(reason.what());
    }
    run.recorder.save();
  };
  if (run.record(recipe).findings.empty()) return;
  // Reducing can take an hour, and the user may need no more than the commit.
  run.recorder.summary().progress.left.reset();
  run.recorder.set_heading("looking below the commit");
  if (run.invocation.on_findings) run.invocation.on_findings(recipe);
  for (FindingRecord& record : run.record(recipe).findings) {
    const Finding& finding = record.finding;
    if (finding.revision.empty() || record.was_hidden) continue;
    const bool is_cause = finding.kind == FindingKind::cause;
    attempt([&] {
      Explainer explainer =
          explainer_for(run, recipe, run.line().revision(is_cause ? finding.revision : finding.previous),
                        run.line().revision(is_cause ? finding.previous : finding.revision));
      attempt([&] { record.explained.pass = explainer.pass(); });
      if (const auto& pass = record.explained.pass; pass && !pass->name.empty())
        run.recorder.say(fmt::format("The pass is {}.", pass->name));
      attempt([&] { record.explained.reduced = explainer.reduction(); });
      record.explained.output_diff = explainer.output_diff(record.explained.reduced);
      if (auto& difference = record.explained.output_diff) difference = masked(*difference);
    });
  }
}

}  // namespace bisect
