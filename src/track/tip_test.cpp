#include "src/track/tip_test.h"

#include <span>

#include "bisect/base/disk_space.h"
#include "bisect/base/error.h"
#include "src/driver/lab.h"

namespace bisect {
namespace {

constexpr size_t runs_for_news = 8;
constexpr size_t runs_to_clear_flaky = 25;
constexpr size_t runs_for_metric = 5;
constexpr double seconds_for_repeats = 120;

using Checks = std::span<const CheckConfig>;

class TipTester {
 public:
  TipTester(Tracking& tracking, const Revision& tip, Journal& journal)
      : tracking_(tracking), tip_(tip), journal_(journal) {}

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
    Lab lab(request, tracking_.home, tracking_.home.scratch(journal_.run()), journal_, false);
    journal_.summary().recipes.clear();
    journal_.set_heading("the tip, " + short_id(tip_.id));
    const auto known = lab.timeline().recall(tip_);
    if (!known) {
      const Supply supply = lab.timeline().supply(tip_, false);
      if (const auto* toolchain = std::get_if<Toolchain>(&supply.product);
          toolchain != nullptr && !toolchain->missing.empty())
        return fmt::format("this revision has no {}", fmt::join(toolchain->missing, " and no "));
    }
    results.fingerprint = lab.timeline().recall(tip_).value_or(BuildRecord{}).fingerprint;
    for (size_t i = 0; i < checks.size(); ++i) {
      Prober& prober = lab.prober(i);
      prober.share_builds_with({});
      TipResult& result =
          results.by_check[checks[i].name] = {prober.recipe().key() + lab.workshop()->builder().key()};
      try {
        run_check(prober, checks[i], result);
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

  void run_check(Prober& prober, const CheckConfig& check, TipResult& result) {
    const Observation& seen = prober.observe(tip_, Patience::high);
    if (!seen.outcome) {
      result.obstacle = "the tip does not build: " + seen.unbuildable.value().first_error;
      return;
    }
    // What it lacked may be back.
    if (seen.origin == "remembered" && contains(pattern_of(*seen.outcome), "u")) prober.retest(tip_);
    result.runs = {*seen.outcome};
    const CheckState& before = state_of(tracking_.state, check.name);
    if (before.tested_at == tip_.id && before.tested_with == result.key && !has_idle_cell(before)) return;
    const std::string pattern = pattern_of(*seen.outcome);
    const bool is_news = contains(pattern, "f") != (before.health == Health::failing);
    const size_t wanted = before.health == Health::flaky ? runs_to_clear_flaky
                          : is_news                      ? runs_for_news
                          : check.spec.metric.empty()    ? 1
                                                         : runs_for_metric;
    // A hang's repeats would each take the whole time limit.
    for (const Stopwatch watch;
         result.runs.size() < (seen.outcome->timed_out() ? std::min<size_t>(wanted, 2) : wanted) &&
         watch.seconds() < seconds_for_repeats && pattern_of(result.runs.back()) == pattern;) {
      result.runs.push_back(prober.run_again(tip_));
    }
  }

  Tracking& tracking_;
  const Revision& tip_;
  Journal& journal_;
};

}  // namespace

std::string why_not_run(const Cell& cell) {
  if (!cell.failure) return cell.reason;
  return judge(cell, {}).verdict == Verdict::untestable ? cell.failure->summary : "";
}

std::string pattern_of(const Outcome& outcome) {
  std::string pattern;
  for (const auto& cell : outcome.cells)
    pattern += !why_not_run(cell).empty() ? 'u' : cell.failure ? 'f' : 'p';
  return pattern;
}

bool has_idle_cell(const CheckState& check) {
  return std::any_of(check.cells.begin(), check.cells.end(),
                     [](const auto& cell) { return !cell.second.reason.empty(); });
}

CheckState& state_of(SuiteState& state, const std::string& check) {
  const auto found = std::find_if(state.checks.begin(), state.checks.end(),
                                  [&](auto& other) { return other.name == check; });
  return found != state.checks.end() ? *found : state.checks.emplace_back(CheckState{check});
}

TipResults test_tip(Tracking& tracking, const Revision& tip) {
  // The journal needs a run; this one is neither saved nor listed.
  const std::int64_t run = tracking.store.open_run("tip of " + tracking.config.name, "");
  const std::shared_ptr<void> cleanup(nullptr, [&](void* /*none*/) {
    std::error_code ignored;
    make_writable(tracking.home.scratch(run));
    fs::remove_all(tracking.home.scratch(run), ignored);
  });
  Journal journal(tracking.store, run, tracking.log);
  TipTester tester(tracking, tip, journal);
  if (!tracking.config.checks.empty()) tester.test(tracking.config.checks);
  tracking.cost = tracking.cost + journal.summary().cost;
  return tester.results;
}

}  // namespace bisect
