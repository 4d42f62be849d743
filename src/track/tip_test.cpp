// Builds a tip once, and runs the checks on it.
#include <fmt/ranges.h>

#include <span>

#include "bisect/base/disk_space.h"
#include "bisect/base/error.h"
#include "src/run/archiving.h"
#include "src/run/helpers.h"
#include "src/track/pass.h"

namespace bisect {
namespace {

using Checks = std::span<const CheckConfig>;

class TipTester {
 public:
  TipTester(Tracking& tracking, const Revision& tip, RunRecorder& recorder)
      : tracking_(tracking), tip_(tip), recorder_(recorder) {}

  // A tool that the tip lacks spoils a whole build, so the checks are halved until those that need it are
  // alone.
  void test(Checks checks) {
    std::string obstacle;
    try {
      obstacle = test_together(checks);
    } catch (const UsageError& error) {
      obstacle = error.what();
    }
    if (obstacle.empty()) return;
    if (checks.size() == 1) {
      results.by_check[checks[0].name].obstacle = obstacle;
    } else {
      test(checks.first(checks.size() / 2));
      test(checks.subspan(checks.size() / 2));
    }
  }

  TipResults results;

 private:
  std::string test_together(Checks checks) {
    Request request = tracking_.config.base;
    request.bad = tip_.id;
    for (const auto& check : checks) request.recipes.push_back(check.spec);
    while (true) {
      if (std::string obstacle = test_request(request, checks); !obstacle.empty()) return obstacle;
      bool needs_helpers = false;
      for (size_t i = 0; i < checks.size(); ++i) {
        for (const Outcome& outcome : results.by_check[checks[i].name].runs)
          needs_helpers |= add_helper(outcome, request.recipes[i], recorder_);
      }
      if (!needs_helpers) return "";
    }
  }

  std::string test_request(Request request, Checks checks) {
    const std::string archive = std::exchange(request.archive, "");
    RunContext run(request, {}, tracking_.home, recorder_);
    recorder_.summary().recipes.clear();
    recorder_.set_heading("the tip, " + short_id(tip_.id));
    // First, because the checks can use the archive's build, and it cannot use theirs.
    if (!archive.empty()) archive_tip(run, archive);
    if (!run.toolchains().stock(tip_).build) {
      const Supply supply = run.toolchains().supply({tip_});
      const auto* toolchain = std::get_if<Toolchain>(&supply.product);
      if (toolchain != nullptr && !toolchain->missing.empty())
        return fmt::format("this revision has no {}", fmt::join(toolchain->missing, " and no "));
    }
    results.fingerprint = run.toolchains().stock(tip_).build.value_or(BuildRecord{}).fingerprint;
    for (size_t i = 0; i < checks.size(); ++i) {
      run.runner(i).others.clear();
      TipResult& result =
          results.by_check[checks[i].name] = {run.prober(i).recipe().key() + run.builder()->facts().key};
      try {
        run_check(run.runner(i), checks[i], result);
      } catch (const UsageError& error) {
        result = {.obstacle = error.what()};
      } catch (const DiskFull&) {
        throw;
      } catch (const MachineError& error) {
        result = {.obstacle = error.what()};  // one broken check must not stop the others for ever
      }
    }
    return "";
  }

  // The checks matter more than the archive.
  void archive_tip(RunContext& run, const fs::path& folder) {
    try {
      add_to_archive(run, tip_, {folder});
    } catch (const Interrupted&) {
      throw;
    } catch (const std::runtime_error& error) {
      tracking_.log.say(
          tracking_.state.notes.emplace_back(fmt::format("The tip is not in the archive: {}", error.what())));
    }
  }

  void run_check(LocalRunner& runner, const CheckConfig& check, TipResult& result) {
    Observation seen = runner.run({tip_});
    if (seen.unbuildable) {
      results.failure = seen.unbuildable;
      result.obstacle = "the tip does not build: " + seen.unbuildable->first_error;
      return;
    }
    const CheckState& before = state_of(tracking_.state, check.name);
    // What it lacked may be back.
    if (seen.origin == Origin::remembered && contains(pattern_of(seen.runs[0], check, before), "u")) {
      runner.forget(false);
      seen = runner.run({tip_});
    }
    result.runs = {seen.runs.at(0)};
    if (is_up_to_date(before, tip_.id, result.key)) return;

    const std::string pattern = pattern_of(result.runs[0], check, before);
    const bool is_news = contains(pattern, "f") != (before.health == Health::failing);
    const size_t wanted = before.health == Health::flaky ? runs_for(Doubt::may_be_hidden)
                          : is_news                      ? runs_for(Doubt::may_be_flaky)
                          : check.spec.metric.empty()    ? 1
                                                         : runs_for(Doubt::may_be_noisy);
    // However slow the test, news is run twice before it opens or closes a regression.
    const size_t affordable =
        std::max(runs_for(Doubt::may_be_stray), affordable_runs(result.runs[0].seconds(), 0));
    while (result.runs.size() < std::min(wanted, affordable) &&
           pattern_of(result.runs.back(), check, before) == pattern) {
      const Observation again = runner.run({.revision = seen.revision, .is_evidence = false});
      if (again.unbuildable) throw MachineError("{} built before, and now does not.", short_id(tip_.id));
      result.runs.push_back(again.runs.at(0));
    }
  }

  Tracking& tracking_;
  const Revision& tip_;
  RunRecorder& recorder_;
};

}  // namespace

std::string why_not_run(const Cell& cell, const CheckConfig& check, const CheckState& state) {
  if (!cell.failure) return cell.reason;
  const auto watch = state.cells.find(cell.name);
  const bool has_passed = watch != state.cells.end() && !watch->second.last_partial_pass.empty();
  if (cell.failure->rejects_source && (has_passed || !check.good.empty() || check.run != 0)) return "";
  return judge(cell, {}).verdict == Verdict::untestable ? cell.failure->summary : "";
}

std::string pattern_of(const Outcome& outcome, const CheckConfig& check, const CheckState& state) {
  std::string pattern;
  for (const auto& cell : outcome.cells)
    pattern += !why_not_run(cell, check, state).empty() ? 'u' : cell.failure ? 'f' : 'p';
  return pattern;
}

bool is_up_to_date(const CheckState& check, const std::string& tip, const std::string& key) {
  return check.tested_at == tip && check.tested_with == key &&
         std::ranges::all_of(check.cells, [](const auto& cell) { return cell.second.reason.empty(); });
}

CheckState& state_of(SuiteState& state, const std::string& check) {
  const auto found = std::ranges::find(state.checks, check, &CheckState::name);
  return found != state.checks.end() ? *found : state.checks.emplace_back(CheckState{check});
}

TipResults test_tip(Tracking& tracking, const Revision& tip) {
  // The recorder needs a run; this one is neither saved nor listed.
  const std::int64_t run = tracking.store.open_run("tip of " + tracking.config.name, "");
  const std::shared_ptr<void> cleanup(nullptr, [&](void* /*none*/) {
    std::error_code ignored;
    make_writable(tracking.home.scratch(run));
    fs::remove_all(tracking.home.scratch(run), ignored);
  });
  RunRecorder recorder(tracking.store, run, tracking.log);
  TipTester tester(tracking, tip, recorder);
  if (!tracking.config.checks.empty()) tester.test(tracking.config.checks);
  tracking.cost = tracking.cost + recorder.summary().cost;
  return tester.results;
}

}  // namespace bisect
