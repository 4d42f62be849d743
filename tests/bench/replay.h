// The planner on a recording of a real search: real clues, costs and conflicts, with no builds.
//
// What the recording holds is answered as it was then. Any other probe goes by the culprit's place, and any
// other transplant flips if it carries enough of the culprit. The prices are the planner's own, with
// verifying.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "bisect/search/belief.h"
#include "bisect/search/halving.h"
#include "bisect/search/probe_prices.h"
#include "src/hints/recording.h"
#include "src/search/narrow.h"

namespace bisect {

struct ReplayCase {
  size_t culprit = 0;
  bool is_recorded = false;   // the recording's verdicts and transplants are about this culprit
  double power_needed = 0.5;  // for a move of it to flip the verdict
  bool halves = false;
};

struct Replayed {
  double builds = 0;  // in whole ones, with that of the bad end
  Words actions;
};

class ReplayOracle : private Oracle {
 public:
  ReplayOracle(const Recording& recording, ReplayCase which) : recording_(recording), case_(which) {}

  Replayed run() {
    Problem problem = recording_.problem;
    problem.fitted.clear();
    problem.prior = prior_from(recording_.clues, problem.prior[0]);
    known_ = {.probes = {{problem.last(), {Verdict::bad}}}, .built = {problem.last()}};
    result_.builds = problem.costs.full_build() / whole_build();
    const Bracket bracket = case_.halves ? halve() : narrow(problem, *this);
    for (const size_t end : {bracket.bad, bracket.good.value_or(0)}) {
      if (!clean_.contains(end)) test({end, true});
    }
    return result_;
  }

 private:
  Bracket halve() {
    Problem even{.prior = std::vector<double>(recording_.problem.prior.size(), 1)};
    test({0});
    return narrow(even, *this);
  }

  void update(Problem& /*problem*/, Evidence& evidence) override {
    known_.experiments = evidence.experiments;
    known_.spending = evidence.spending;
    evidence = known_;
  }

  [[nodiscard]] bool insures() const override { return false; }

  void announce(const Problem& /*problem*/, const Evidence& /*evidence*/, const Plan& plan,
                double /*seconds_planning*/) override {
    planned_seconds_ = plan.seconds;
  }

  [[nodiscard]] double whole_build() const {
    return recording_.problem.costs.full_build() + recording_.problem.costs.more_seconds_when_clean;
  }

  void spend(double seconds, const std::string& action) {
    const double builds = seconds / whole_build();
    result_.builds += builds;
    result_.actions.push_back(fmt::format("{} ({:.2f} builds)", action, builds));
  }

  void test(const Probe& probe) override {
    const CostModel& costs = recording_.problem.costs;
    const size_t at = probe.position;
    const bool is_second = known_.clean.contains(at - 1) || known_.clean.contains(at + 1);
    const std::set<size_t> none;
    const std::set<size_t>& cached = !probe.is_clean ? known_.built : is_second ? known_.clean : none;
    // The files that a partial build leaves out are taken to change as often as the others.
    const double scale = probe.is_clean ? whole_build() / costs.full_build() : 1;
    const double seconds =
        costs.build_overhead + costs.test_seconds + scale * costs.compile_seconds(cached, at, at)[0];
    const Verdict verdict = case_.is_recorded && recording_.verdicts.contains(at) ? recording_.verdicts.at(at)
                            : at >= case_.culprit                                 ? Verdict::bad
                                                                                  : Verdict::good;
    spend(seconds,
          fmt::format("{} {}: {}", probe.is_clean ? "build cleanly" : "probe", at, name_of(verdict)));
    known_.probes[at] = {verdict};
    known_.built.insert(at);
    if (probe.is_clean) clean_.insert(at);
    if (probe.is_clean && !is_second) known_.clean.insert(at);
  }

  bool fit(Problem& problem, const Transplant& transplant) override {
    const size_t before = problem.fitted.size();
    for (const auto& [step, guess] : transplant.moves)
      problem.fitted.try_emplace({transplant.base, step},
                                 recording_.problem.moves_onto(transplant.base, step));
    return problem.fitted.size() > before;
  }

  Experiment transplant(Problem& /*problem*/, const Transplant& transplant) override {
    Experiment experiment{.base = transplant.base};
    for (const auto& [step, move] : transplant.moves) {
      for (const size_t member : move.along)
        experiment.steps[member] = std::max(experiment.steps[member], move.fit);
      experiment.steps[step] = std::max(experiment.steps[step], move.fit);
    }
    const auto culprit = experiment.steps.find(case_.culprit);
    const bool flips = culprit != experiment.steps.end() &&
                       power_of_move(recording_.problem, transplant.base, case_.culprit, culprit->second) >
                           case_.power_needed;
    experiment.result = flips ? Experiment::Result::flipped : Experiment::Result::unchanged;
    for (const Experiment& real : case_.is_recorded ? recording_.experiments : std::vector<Experiment>{}) {
      if (real.base == experiment.base && real.steps == experiment.steps) experiment = real;
    }
    Words steps;
    for (const auto& [step, fit] : experiment.steps) steps.push_back(std::to_string(step));
    spend(planned_seconds_, fmt::format("move {} onto {}: {}", fmt::join(steps, " "), transplant.base,
                                        name_of(experiment.result)));
    return experiment;
  }

  const Recording& recording_;
  ReplayCase case_;
  Evidence known_;
  std::set<size_t> clean_;
  double planned_seconds_ = 0;
  Replayed result_;
};

// By name: how to make a recording forget one clue, or what one special rule goes by.
inline std::map<std::string, std::function<void(Recording&)>> ways_to_forget() {
  const auto in_clues = [](const std::function<void(Clues&)>& forget) {
    return [forget](Recording& recording) {
      std::for_each(recording.clues.begin(), recording.clues.end(), forget);
    };
  };
  return {{"coverage", in_clues([](Clues& c) { c.functions_run = c.functions_idle = 0; })},
          {"file in the trace", in_clues([](Clues& c) { c.trace_file.clear(); })},
          {"function in the trace", in_clues([](Clues& c) { c.trace_function.clear(); })},
          {"failing pass", in_clues([](Clues& c) { c.pass.clear(); })},
          {"shared words", in_clues([](Clues& c) { c.gain_from_word = 0; })},
          {"named code", in_clues([](Clues& c) {
             c.gain_from_name = 0;
             c.named_code.clear();
           })},
          {"changed tests", in_clues([](Clues& c) { c.changes_tests = false; })},
          {"NFC", in_clues([](Clues& c) { c.says_nfc = false; })},
          {"back end", in_clues([](Clues& c) { c.in_back_end = false; })},
          {"reverts", in_clues([](Clues& c) { c.undone_on_route = c.reverted_later = false; })},
          {"series", [](Recording& recording) { recording.problem.sequels.clear(); }},
          {"transplants", [](Recording& recording) { recording.problem.moves.clear(); }}};
}

// The mean over culprits that are spread evenly over these chances. Those that can be moved at all are as
// hard to move as the planner expects.
inline double mean_builds(const Recording& recording, const std::vector<double>& chances, ReplayCase which) {
  constexpr int culprits = 48;
  const bool can_flip = which.power_needed < 1;
  double sum = 0;
  for (int n = 0; n < culprits; ++n) {
    which.culprit = std::max<size_t>(1, quantile_of(chances, (n + 0.5) / culprits));
    if (can_flip) which.power_needed = std::fmod(n * std::numbers::phi, 1);
    sum += ReplayOracle(recording, which).run().builds;
  }
  return sum / culprits;
}

}  // namespace bisect
