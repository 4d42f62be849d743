#include "src/run/recipe_search.h"

#include <fmt/format.h>

#include "bisect/base/error.h"
#include "bisect/search/spread.h"
#include "builders/common/remedies.h"
#include "recipes/explain/variants.h"
#include "recipes/front_ends/stand_in.h"
#include "src/altered/mending.h"
#include "src/hints/release_hints.h"
#include "src/run/check.h"
#include "src/run/confirmation.h"
#include "src/run/front_end_check.h"
#include "src/run/isolated_probes.h"
#include "src/run/partial_choice.h"
#include "src/run/prebuilt_gaps.h"
#include "src/search/investigation.h"
#include "src/search/metric_investigation.h"
#include "src/search/reproduction.h"
#include "src/search/restarts.h"

namespace bisect {
namespace {

constexpr int most_starts = 16;

Until until_of(const RunContext& run) { return run.request.until.value_or(Until::verified); }

// Tries harder before giving up: the crash that a test expects, then optimised builds.
bool fails_at_bad_end(RunContext& run, size_t recipe) {
  ProbeOrder order{run.bad.value()};
  run.recorder.set_heading("the bad end, " + short_id(order.revision.id));
  // Between neighbours, as in `bisect verify`, the bad end is one side of the answer. On a fleet this spares
  // a round.
  const bool is_next_to_good =
      run.good && (has(run.bad->parents, run.good->id) || has(run.good->parents, run.bad->id));
  order.as_side = (is_next_to_good || run.request.on_fleet) && until_of(run) == Until::verified &&
                  run.request.task == Task::search && run.toolchains().facts().is_costly;
  while (true) {
    Prober& prober = run.prober(recipe);
    if (order.extent != Extent::whole) order.extent = extent_of_bad_end(run, recipe, until_of(run));
    if (shows_failure(order, prober, run.record(recipe), run.recorder)) return true;
    const ProbeRecord probe = prober.record_of(prober.seen(order.revision));
    if (prober.seen(order.revision).is_from_users_build)
      throw Contradiction{fmt::format("the bad end is {} there", in_words(probe.verdict))};
    // Steps that were left out are a likelier reason than the profile.
    if (probe.verdict != Verdict::good || !probe.not_run.empty()) return false;
    auto optimised = run.builder() == nullptr ? nullptr : run.builder()->optimised();
    if (auto literal = with_crashes_unexpected(run.spec(recipe))) {
      run.recorder.note(
          "The test passes at the bad end because it expects a crash; that crash is taken as the failure.");
      run.replace_recipe(recipe, std::move(*literal));
    } else if (prober.seen(order.revision).is_partial) {
      order.extent = Extent::whole;
      if (prober.tested_as(prober.observe_whole(order.revision)).verdict != Verdict::good)
        throw Contradiction{.what = "The bad end fails only on a whole build.",
                            .is_about_partial_build = true};
    } else if (optimised) {
      run.recorder.note(fmt::format(
          "The bad end does not fail in the {} profile; trying an optimised build, the {} profile.",
          name_of(run.toolchains().facts().profile), name_of(optimised->facts().profile)));
      run.replace_builder(std::move(optimised));
    } else {
      return false;
    }
  }
}

std::string why_no_failure(RunContext& run, size_t recipe) {
  const std::string bad = short_id(run.bad.value().id);
  Prober& prober = run.prober(recipe);
  const Judgement judgement = prober.judgement_of(prober.seen(*run.bad));
  if (judgement.verdict == Verdict::unbuildable)
    return advice_on_broken_end("bad", prober.seen(*run.bad), run.good, run.line(),
                                {run.runner(recipe), prober}, run.recorder);
  if (judgement.verdict == Verdict::good && !judgement.detail.empty())
    return fmt::format("The bad end, {}, does not fail, but {}. Give --run-via to reach one.", bad,
                       judgement.detail);
  if (judgement.verdict != Verdict::good)
    return fmt::format("The bad end, {}, is {}: {}. Give a --bad that shows the failure.", bad,
                       in_words(judgement.verdict), judgement.detail);
  if (const RecipeSpec& spec = run.spec(recipe); !spec.front_end.empty())
    return fmt::format(
        "The bad end, {}, does not fail with its opt and llc in the place of the LLVM of {}. If that "
        "compiler fails by itself, its own LLVM differs, or the fault is in its front end.",
        bad, front_end_release(spec));
  return fmt::format("The bad end, {}, does not fail. Check the command{}.{}", bad,
                     run.good ? ", and whether --good and --bad are swapped" : "",
                     run.toolchains().facts().profile == Profile::optimised
                         ? " A failure that shows only without assertions needs --profile release."
                         : "");
}

ReleaseHints release_hints_for(RunContext& run, size_t recipe, const Revision& bad) {
  if (run.releases() == nullptr || run.builder() == nullptr) return {};
  Prober& prober = run.release_prober(recipe);
  prober.set_reference(run.prober(recipe).reference());
  return consult_releases(*run.releases(), prober, *run.line().repository(), bad, run.good, run.recorder);
}

RouteHints hints_for(RunContext& run, size_t recipe, const ReleaseHints& releases = {}) {
  return {run.line(),           run.runner(recipe),      run.prober(recipe), run.recorder,
          run.request.strategy, releases.should_be_good, run.spec(recipe)};
}

void investigate(RunContext& run, size_t recipe) {
  const Request& request = run.request;
  if (!run.spec(recipe).metric.empty()) {
    RouteHints hints = hints_for(run, recipe);
    return MetricInvestigation(run.line(), run.prober(recipe), hints, run.recorder, run.record(recipe),
                               until_of(run), request.least_effect)
        .run(run.good.value(), run.bad.value(), request.find);
  }
  const auto bad = reproduce(run, recipe);
  if (!bad) return;
  const ReleaseHints releases = release_hints_for(run, recipe, *bad);
  try_isolated_probes(run, recipe, *bad, releases.passing);
  RouteHints hints = hints_for(run, recipe, releases);
  const bool implies_nothing = request.find == Find::implied && !run.good && !run.bad;
  Investigation(run.line(), *bad, run.prober(recipe), hints, run.recorder, run.record(recipe), until_of(run),
                run.invocation.width)
      .run(run.good, releases.newest_good, implies_nothing ? Find::both : request.find);
}

// The bad end must come first, but the other machines need not wait for it.
Waiting with_first_guesses(Waiting waiting, RunContext& run, size_t recipe) {
  if (!run.good || !run.bad || run.prober(recipe).recall(*run.bad) != nullptr) return waiting;
  const Route route = run.line().route(*run.good, *run.bad);
  for (const size_t position : spread_probes({.prior = std::vector<double>(route.revisions.size(), 1)}, {},
                                             run.invocation.width - 1)) {
    if (run.prober(recipe).recall(route.revisions[position]) == nullptr)
      waiting.probes.push_back({route.revisions[position]});
  }
  return waiting;
}

// So that each finding says how to build it.
void note_builds(RunContext& run, size_t recipe) {
  run.record(recipe).good_diagnostic = run.prober(recipe).criteria().good_diagnostic;
  for (FindingRecord& finding : run.record(recipe).findings) {
    finding.profile = run.toolchains().facts().profile;
    if (BuiltToolchains* builds = run.own_builds())
      finding.instructions =
          builds->maker().instructions(run.line().revision(finding.finding.candidates.back()));
    if (!finding.remedies.empty())
      finding.instructions.insert(finding.instructions.begin(), remedies_line(finding.remedies));
  }
}

// False if the search must start again.
bool search_once(RunContext& run, size_t recipe) try {
  investigate(run, recipe);
  // Only a proof has run the whole test, so no other conclusion stands on the quicker one.
  const auto& findings = run.record(recipe).findings;
  const auto is_proven = [](const FindingRecord& record) { return record.finding.verified; };
  if (until_of(run) == Until::verified && (findings.empty() || !std::ranges::all_of(findings, is_proven)) &&
      run.leave_quicker_recipe(recipe, "With only some files compiled, nothing was proven."))
    return false;
  if (run.request.confirm_with) confirm_findings(run, recipe);
  return true;
} catch (const HasLead&) {
  RecipeRecord& record = run.record(recipe);
  describe_commit(run.line(), record.findings.emplace_back(record.lead.value()));
  record.outcome = RunOutcome::found;
  return true;
} catch (const Waiting& waiting) {
  run.recorder.summary().message = "It waits for the results of probes.";
  run.record(recipe).outcome = RunOutcome::interrupted;
  run.prober(recipe).runner().hand_out(with_first_guesses(waiting, run, recipe));
  return true;
} catch (const Contradiction& contradiction) {
  if (contradiction.is_about_partial_build && run.leave_partial_builds(recipe, contradiction.what))
    return false;
  if (run.leave_quicker_recipe(recipe, contradiction.what)) return false;
  // The user's build has other settings than ours, so it is the next suspect.
  if (!run.leave_users_build(recipe, contradiction.what))
    trust_less(contradiction, run.prober(recipe), run.recorder);
  return false;
} catch (const StartAgain&) {
  return false;
}

}  // namespace

std::optional<Revision> reproduce(RunContext& run, size_t recipe) {
  RecipeRecord& record = run.record(recipe);
  if (!run.bad) {
    auto found = run.good ? look_for_failure(run.line(), *run.good, run.request.find != Find::fix,
                                             run.prober(recipe), record, run.recorder)
                          : release_with_the_failure(run, recipe);
    if (found && front_end_agrees(run, recipe)) return found;
    if (!found && record.message.empty())
      record.message = "No revision that was tried fails. Give one that does with --bad.";
  } else if (run.good && run.bad->is_commit() && run.good->tree == run.bad->tree &&
             !run.prober(recipe).recipe().needs().checkout) {
    record.message =
        "The two ends hold exactly the same files, so they behave alike. Check --good and --bad.";
  } else {
    const bool fails = fails_at_bad_end(run, recipe);
    Prober& prober = run.prober(recipe);
    Verifier verifier(prober, run.recorder,
                      run.request.task == Task::search ? until_of(run) : Until::narrowed);
    if (const auto& proven = run.invocation.proven_failure; fails && proven && !prober.is_flaky()) {
      if (count_runs(prober.seen(*run.bad), *proven).failures == 0) {
        record.message =
            "The bad pin fails in another way than the bump does: " + record.failure.value().summary;
        record.outcome = RunOutcome::not_reproduced;
        return std::nullopt;
      }
      prober.runner().failure_is_proven = true;
    }
    if (fails && !front_end_agrees(run, recipe)) {
      record.outcome = RunOutcome::not_reproduced;
      return std::nullopt;
    }
    if (fails && !run.invocation.resumes) verifier.check_memory(*run.bad);
    if (fails) try_partial_builds(run, recipe);
    if (fails) return run.bad;
    const Observation& seen = prober.seen(*run.bad);
    prober.announce(seen);
    if (!seen.is_from_nothing || seen.took_shortcuts || seen.is_memory) verifier.check({*run.bad});
    record.message = why_no_failure(run, recipe);
  }
  record.outcome = RunOutcome::not_reproduced;
  return std::nullopt;
}

void search_with_this_builder(RunContext& run, size_t recipe) {
  for (int start = 0; start < most_starts; ++start) {
    if (search_once(run, recipe)) {
      run.record(recipe).lead.reset();
      return note_builds(run, recipe);
    }
    if (!run.prober(recipe).recipe().is_current()) {
      run.recorder.note("The test was edited while the search was running, so the search starts again.");
      run.prober(recipe).forget(false);
      run.replace_recipe(recipe, run.spec(recipe));
    }
    // Stale builds of a flaky test look like more flakiness.
    if (start == most_starts / 2 && run.prober(recipe).runner().trust != Trust::only_sides)
      trust_less({"The search has had to start again many times."}, run.prober(recipe), run.recorder);
    run.start_record(recipe);
  }
  throw MachineError(
      "the test gives other results each time that the search starts. If its run time varies, give "
      "--timeout.");
}

void search_recipe(RunContext& run, size_t recipe) {
  run.use_profile(std::nullopt);
  search_with_this_builder(run, recipe);
  compile_across_gap(run, recipe);
}

void preview_recipe(RunContext& run, size_t recipe) {
  if (!run.good || !run.bad) throw UsageError("--dry-run needs both --good and --bad.");
  Prober& prober = run.prober(recipe);
  RecipeRecord& record = run.record(recipe);
  // A stored toolchain makes the failure's clues free to have.
  if (run.toolchains().stock(*run.bad).is_ready || prober.recall(*run.bad) != nullptr) {
    prober.observe({*run.bad});
    take_failure_at(*run.bad, prober, record, run.recorder);
  }
  RouteHints hints = hints_for(run, recipe, release_hints_for(run, recipe, *run.bad));
  record.plan = RouteSearch(prober, hints, run.recorder, record, until_of(run), 1)
                    .preview(run.line().route(*run.good, *run.bad));
  record.outcome = RunOutcome::checked;
}

}  // namespace bisect
