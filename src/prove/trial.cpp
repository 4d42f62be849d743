#include "src/prove/trial.h"

#include <cmath>

#include "bisect/base/interrupt.h"
#include "bisect/search/repeats.h"

namespace bisect {
namespace {

constexpr size_t least_rounds = 2;
constexpr size_t rounds_in_own_tick = 5;
constexpr size_t most_rounds = 400;
constexpr double z_to_differ = 3.7;  // two sides that are alike get there about once in 10,000

size_t runs_with(Verdict verdict, const SideRuns& side, const Claim& claim, double least_time_limit = 0) {
  return size_t(std::count_if(side.runs.begin(), side.runs.end(), [&](const Outcome& run) {
    return judge(run, claim.criteria).verdict == verdict && run.time_limit >= least_time_limit;
  }));
}

// Limits follow measured times, and so wobble a little.
bool owes_long_run(const SideRuns& side, const Claim& claim) {
  const auto has_hung = [&](const Outcome& run) {
    return run.timed_out() && judge(run, claim.criteria).verdict == Verdict::bad;
  };
  return claim.witnesses.size() > 1 && std::any_of(side.runs.begin(), side.runs.end(), has_hung) &&
         runs_with(Verdict::bad, side, claim, claim.hang_limit / 2) == 0;
}

bool was_only_slow(const SideRuns& side, const Claim& claim) {
  return std::any_of(side.runs.begin(), side.runs.end(), [&](const Outcome& run) {
    return run.time_limit > claim.time_limit && run.slowest_finished_cell() > claim.time_limit;
  });
}

// One run with the other verdict ends the claim. A side that has only such runs is still run on, for as long
// as that is cheap, because a flaky test calls for another remedy than a stale build does.
Standing steady_standing(const SideRuns& side, Verdict expected, const Claim& claim) {
  const size_t least = claim.witnesses.size() > 1 || expected == Verdict::good ? least_rounds : 1;
  const size_t agreeing = runs_with(expected, side, claim);
  size_t opposing = 0;
  for (const Verdict verdict : {Verdict::good, Verdict::bad})
    opposing += verdict == expected ? 0 : runs_with(verdict, side, claim);
  if (agreeing > 0 && opposing > 0) return Standing::fails;
  if (agreeing >= least) return Standing::holds;
  size_t most = agreeing + runs_for(Doubt::may_be_stray);
  if (opposing > 0) {
    const Doubt doubt = expected == Verdict::bad ? Doubt::may_be_hidden : Doubt::may_be_flaky;
    most = std::min(runs_for(doubt), affordable_runs(side.runs.back().seconds(), 0));
  }
  return side.runs.size() < std::max(least, most) ? Standing::open : Standing::fails;
}

Standing flaky_standing(const SideRuns& side, Verdict expected, const Claim& claim) {
  const Runs runs{runs_with(Verdict::bad, side, claim), runs_with(Verdict::good, side, claim)};
  if (side.runs.size() > 2 * (runs.failures + runs.passes) + runs_for(Doubt::may_be_hidden))
    return Standing::fails;
  if (side.runs.size() < least_rounds || !is_firm(runs, claim.flaky.value())) return Standing::open;
  const bool is_bad = log_odds_of_bad(runs, *claim.flaky) > 0;
  return is_bad == (expected == Verdict::bad) ? Standing::holds : Standing::fails;
}

// It is also the meter for a metric, whose comparer decides how many rounds there are.
class Turns : public Meter {
 public:
  Turns(const Claim& claim, const std::vector<Supply>& supplies, const TestBench& bench, Trial& trial)
      : claim_(claim), supplies_(supplies), bench_(bench), trial_(trial) {}

  // Each round starts with another side, so that none always runs on a warm cache.
  void run_round() {
    if (rounds_ > 0 && rounds_ < (claim_.metric ? least_rounds : rounds_in_own_tick)) wait_for_next_tick();
    for (size_t turn = 0; turn < supplies_.size(); ++turn) {
      const size_t which = (turn + rounds_) % supplies_.size();
      SideRuns& side = trial_.sides[which];
      if (side.unbuildable) continue;
      const bool runs_long = claim_.witnesses[which].verdict == Verdict::bad && owes_long_run(side, claim_);
      side.runs.push_back(bench_.run(supplies_[which], runs_long ? claim_.hang_limit : claim_.time_limit));
    }
    ++rounds_;
    last_end_ = now();
  }

  [[nodiscard]] bool needs_another_round() const {
    bool is_open = !sides_differ(trial_, claim_);
    for (size_t i = 0; i < trial_.sides.size(); ++i) {
      const Standing standing = standing_of(trial_.sides[i], claim_.witnesses[i].verdict, claim_);
      if (standing == Standing::fails) return false;
      is_open |= standing == Standing::open;
    }
    return is_open && rounds_ < bisect::most_rounds;
  }

  struct NoNumber {};

  // Throws NoNumber if a side keeps failing to give one.
  Samples samples(const std::vector<size_t>& /*positions*/, size_t rounds) override {
    for (size_t misses = 0; values_[0].size() < rounds;) {
      if (trial_.sides[0].unbuildable || trial_.sides[1].unbuildable ||
          misses == runs_for(Doubt::may_be_noisy))
        throw NoNumber();
      run_round();
      const auto first = trial_.sides[0].runs.back().metric(claim_.metric.value().name);
      const auto second = trial_.sides[1].runs.back().metric(claim_.metric->name);
      misses = first && second ? 0 : misses + 1;
      if (misses > 0) continue;
      values_[0].push_back(first.value());
      values_[1].push_back(second.value());
    }
    return values_;
  }
  std::optional<Sighting> obstacle_at(size_t /*position*/) override { return std::nullopt; }
  size_t most_rounds() override { return claim_.metric.value().most_rounds; }

 private:
  static double now() {
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  }

  void wait_for_next_tick() const {
    if (bench_.tick <= 0) return;
    // The clock that time() reads lags by a few milliseconds.
    const double left = (std::floor(last_end_ / bench_.tick) + 1.02) * bench_.tick - now();
    if (left > 0) sleep_unless_interrupted(std::min(left, 2 * bench_.tick));
  }

  const Claim& claim_;
  const std::vector<Supply>& supplies_;
  const TestBench& bench_;
  Trial& trial_;
  size_t rounds_ = 0;
  double last_end_ = 0;
  Samples values_{{}, {}};
};

}  // namespace

Standing standing_of(const SideRuns& side, Verdict expected, const Claim& claim) {
  if (side.unbuildable || expected == Verdict::unbuildable)
    return side.unbuildable && expected == Verdict::unbuildable ? Standing::holds : Standing::fails;
  if (was_only_slow(side, claim)) return Standing::fails;
  const Standing standing = claim.flaky && is_decisive(expected) ? flaky_standing(side, expected, claim)
                                                                 : steady_standing(side, expected, claim);
  if (standing == Standing::holds && expected == Verdict::bad && owes_long_run(side, claim))
    return Standing::open;
  return standing;
}

// This is the test of two proportions. It assumes no rate of failure, so a wrong estimate of that cannot
// mislead it.
bool sides_differ(const Trial& trial, const Claim& claim) {
  if (!claim.flaky) return true;
  for (size_t bad = 0; bad < trial.sides.size(); ++bad) {
    for (size_t good = 0; good < trial.sides.size(); ++good) {
      if (claim.witnesses[bad].verdict != Verdict::bad || claim.witnesses[good].verdict != Verdict::good)
        continue;
      const auto more = double(runs_with(Verdict::bad, trial.sides[bad], claim));
      const auto fewer = double(runs_with(Verdict::bad, trial.sides[good], claim));
      const auto runs = double(trial.sides[bad].runs.size() + trial.sides[good].runs.size());
      if (more <= fewer ||
          more - fewer < z_to_differ * std::sqrt((more + fewer) * (1 - (more + fewer) / runs)))
        return false;
    }
  }
  return true;
}

Trial hold_trial(const Claim& claim, Sides& sides, const TestBench& bench) {
  std::vector<Revision> revisions;
  for (const Witness& witness : claim.witnesses) revisions.push_back(witness.revision);
  const Sides::Made made = sides.make(revisions, bench.runs_in_checkout);
  Trial trial{.remedies = made.remedies};
  for (size_t i = 0; i < revisions.size(); ++i) {
    SideRuns& side = trial.sides.emplace_back(SideRuns{.revision = revisions[i].id});
    if (const auto* toolchain = std::get_if<Toolchain>(&made.supplies[i].product)) {
      side.fingerprint = toolchain->fingerprint;
      side.partner = toolchain->partner;
    } else {
      side.unbuildable = std::get<Unbuildable>(made.supplies[i].product);
    }
  }
  Turns turns(claim, made.supplies, bench, trial);
  if (!claim.metric) {
    do {
      turns.run_round();
    } while (turns.needs_another_round());
    return trial;
  }
  try {
    trial.comparison =
        MetricComparer(turns, claim.metric->least_effect, claim.metric->whole_change).compare(0, 1);
  } catch (const Turns::NoNumber&) {
    trial.comparison.reset();
  }
  return trial;
}

}  // namespace bisect
