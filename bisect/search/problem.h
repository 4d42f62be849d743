// What the planner is told.
//
// Positions 0 to n lie on a route from the good end to the bad end, which has been seen to be bad. Step i
// leads from position i - 1 to position i. The culprit is a step from good to bad; "step 0" stands for
// the chance that the good end is not good.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bisect/model/verdict.h"
#include "bisect/search/costs.h"

namespace bisect {

// How much of a step a transplant carries, least first.
enum class Fit {
  none,
  partial,  // some of it is lost to conflicts, to errors or to its price
  narrow,   // what it did to a wide header reaches only the files that are known to care
  whole,
};

// One way to carry a step onto another revision.
struct Move {
  Numbers files;  // those that are edited where they lie, so that all their users are compiled
  Fit fit = Fit::none;
  std::vector<size_t> along;  // the steps that must go with it, because they edit the same lines
  double more_seconds = 0;    // for the files that get their own copy of a wide header
};

using Moves = std::vector<Move>;

// A step that a later one on the route says it reverts.
struct Landing {
  size_t step = 0;
  size_t revert = 0;
  size_t again = 0;  // the step that lands it once more; zero if there is none
};

struct Problem {
  std::vector<double> prior;  // by step; any scale, and above zero
  CostModel costs;
  // By step; empty if there are to be no transplants. Fitting a step to a base takes merges, so these are
  // guesses, and only the steps that the planner wants are fitted.
  std::vector<Moves> moves;
  std::map<std::pair<size_t, size_t>, Moves> fitted;  // by base and step

  // The position of the oldest revision. The route goes back in time up to it, as it does all the way to find
  // a fix.
  size_t oldest = 0;

  // By step: the later steps of the same series of patches.
  std::map<size_t, std::vector<size_t>> sequels;

  std::vector<Landing> taken_back;
  std::set<size_t> likely_broken;  // positions

  // How many probes to spend inside a stretch that cannot be tested, looking for a revision that can.
  size_t patience = 6;

  // How many runs may be repeats. With none, every verdict is taken at its word.
  size_t most_repeats = 0;

  // A lead is wanted for its own sake, and not only where it saves builds.
  bool seeks_lead = false;

  // Set while transplants can start from the user's own build and a probe may take a cold one. They then come
  // first, for this long.
  std::optional<double> seconds_for_lead;

  [[nodiscard]] size_t last() const { return prior.size() - 1; }
  [[nodiscard]] bool takes_commit_out(size_t base, size_t step) const {
    return (step <= base) != (step <= oldest);
  }
  [[nodiscard]] const Moves& moves_onto(size_t base, size_t step) const {
    const auto found = fitted.find({base, step});
    return found == fitted.end() ? moves[step] : found->second;
  }
};

// On a bad base the steps are undone; on a good one they are applied.
struct Transplant {
  size_t base = 0;
  std::map<size_t, Move> moves;  // by step
  double chance_expected = 0;    // that it flips the verdict
};

struct Experiment {
  enum class Result { flipped, unchanged, failed };

  size_t base = 0;
  std::map<size_t, Fit> steps;  // as they were really carried, with those that went along
  Result result = Result::failed;
  size_t builds = 1;            // more if it had to be repaired
  bool alters_failure = false;  // it counts as failed, but did build, and the test then failed in another way

  // What the planner had in mind.
  std::map<size_t, Fit> asked;
  double chance_expected = 0;
  double seconds = 0;
};

constexpr auto names_of(Experiment::Result /*tag*/) { return std::array{"flipped", "unchanged", "failed"}; }

struct Sighting {
  Verdict verdict = Verdict::good;
  std::string obstacle;   // when it is not decisive; equal for revisions that share a cause
  Runs runs;              // each run counts at one position only, even if several share a toolchain
  bool is_given = false;  // by the user, so that no run can change it
};

// The prices are the planner's own, so that they compare with what it reckons for halving.
struct Spending {
  std::map<size_t, double> probes;     // by position: those that this search has asked for
  std::optional<size_t> build_folder;  // the position that it was last taken to
};

struct Evidence {
  std::map<size_t, Sighting> probes;
  std::vector<Experiment> experiments;
  Spending spending;
  std::set<size_t> built;  // positions whose objects are in ccache
  std::set<size_t> ready;  // positions whose toolchains need no build
  std::set<size_t> clean;  // positions that were built cleanly, and can share their objects with a neighbour
  size_t repeats = 0;
  bool is_flaky = false;  // one toolchain has both passed and failed

  // The rest is gathered anew before each plan.
  void keep_only_own_doings() {
    *this = {.experiments = std::move(experiments), .spending = std::move(spending)};
  }
};

// The culprit is one of the steps after `good`, up to and including `bad`.
struct Bracket {
  std::optional<size_t> good;  // nothing until a good revision has been seen
  size_t bad = 0;
  double confidence = 1;
  FailureRates rates;

  [[nodiscard]] size_t first_step() const { return good ? *good + 1 : 0; }
};

// The steps that may be the culprit.
struct Span {
  size_t first = 0;
  size_t last = 0;
};

inline Span span_of(const Bracket& bracket) { return {bracket.first_step(), bracket.bad}; }

}  // namespace bisect
