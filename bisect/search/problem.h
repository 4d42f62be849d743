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

// How much of a step a transplant can carry.
enum class Fit { none, partial, whole };

struct Movable {
  Numbers files;  // those of the step's files that are cheap to rebuild
  Fit fit = Fit::none;
};

struct Problem {
  std::vector<double> prior;  // by step; any scale, and above zero
  CostModel costs;
  std::vector<Movable> movable;  // by step; empty if there are to be no transplants

  // How many probes to spend inside a stretch that cannot be tested, looking for a revision that can.
  size_t patience = 6;

  // How many runs may be repeats. With none, every verdict is taken at its word.
  size_t most_repeats = 0;

  [[nodiscard]] size_t last() const { return prior.size() - 1; }
};

// On a bad base the steps are undone; on a good one they are applied.
struct Transplant {
  size_t base = 0;
  std::vector<size_t> steps;  // nearest to the base first
};

struct Experiment {
  enum class Result { flipped, unchanged, failed };

  size_t base = 0;
  std::map<size_t, Fit> steps;
  Result result = Result::failed;
};

constexpr auto names_of(Experiment::Result /*tag*/) { return std::array{"flipped", "unchanged", "failed"}; }

struct Sighting {
  Verdict verdict = Verdict::good;
  std::string obstacle;   // when it is not decisive; equal for revisions that share a cause
  Runs runs;              // each run counts at one position only, even if several share a toolchain
  bool is_given = false;  // by the user, so that no run can change it
};

struct Evidence {
  std::map<size_t, Sighting> probes;
  std::vector<Experiment> experiments;
  std::set<size_t> built;  // positions whose objects are in ccache
  std::set<size_t> ready;  // positions whose toolchains need no build
  std::set<size_t> clean;  // positions that were built cleanly, and can share their objects with a neighbour
  size_t repeats = 0;
  bool is_flaky = false;  // one toolchain has both passed and failed
};

// The culprit is one of the steps after `good`, up to and including `bad`.
struct Bracket {
  std::optional<size_t> good;  // nothing until a good revision has been seen
  size_t bad = 0;
  double confidence = 1;
  FailureRates rates;

  [[nodiscard]] size_t first_step() const { return good ? *good + 1 : 0; }
};

}  // namespace bisect
