// Tests trees that no commit has: a built revision with other commits undone or applied.
#pragma once

#include "src/altered/moves.h"
#include "src/probe/local_runner.h"
#include "src/probe/prober.h"

namespace bisect {

class Transplanter {
 public:
  Transplanter(LocalRunner& runner, const Prober& prober)
      : toolchains_(runner.toolchains()), runner_(runner), prober_(prober) {}

  // Null where trees cannot be altered: for releases and archives, on a fleet, and for a flaky test, of which
  // one run tells nothing.
  git_repository* repository() {
    return prober_.runner().is_here() && !prober_.is_flaky() ? toolchains_.scratch_repository() : nullptr;
  }

  // Hunks that conflict or do not compile are left out, and their steps are marked as carried in part.
  Experiment run(const Revision& base, MovesOntoBase& moves, const Transplant& transplant);

  // Whether the change from `bad` to its neighbour `good` can be made at the bad end, whole, and if that is
  // cheap to build, whether it cures.
  void try_at_bad_end(const Revision& bad_end, const Revision& bad, const Revision& good,
                      FindingRecord& finding);

  Observation test_tree(Revision base, const std::string& tree);
  Verdict verdict_on(const Revision& base, const std::string& tree) {
    return prober_.tested_as(test_tree(base, tree)).verdict;
  }

 private:
  ToolchainSource& toolchains_;
  LocalRunner& runner_;
  const Prober& prober_;
};

}  // namespace bisect
