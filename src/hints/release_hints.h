// What installed releases say about a range of commits.
//
// They are built differently, and from branches with backports, so their verdicts only say where to look
// first.
#pragma once

#include "bisect/history/repository.h"
#include "src/probe/prober.h"
#include "src/supply/installed_toolchains.h"

namespace bisect {

struct ReleaseHints {
  std::map<std::string, bool> should_be_good;  // by the commit at which a release left the line of an end
  std::optional<Revision> newest_good;         // of those that are older than the bad end
  std::optional<Toolchain> passing;            // that release itself
};

// The prober runs on the releases, and knows the failure that is sought.
ReleaseHints consult_releases(const InstalledToolchains& releases, Prober& prober,
                              const Repository& repository, const Revision& bad,
                              const std::optional<Revision>& good, RunRecorder& recorder);

}  // namespace bisect
