#include "src/hints/release_hints.h"

#include <fmt/format.h>

#include "bisect/history/resolve.h"

namespace bisect {

ReleaseHints consult_releases(const InstalledToolchains& releases, Prober& prober,
                              const Repository& repository, const Revision& bad,
                              const std::optional<Revision>& good, RunRecorder& recorder) {
  ReleaseHints hints;
  for (const auto& release : releases.revisions()) {
    const auto& version = releases.pick(release.id).version;
    const auto tag = version.empty() ? std::nullopt : find_release(repository, version);
    if (!tag)
      recorder.note(
          fmt::format("Release {} has no tag in the repository, so it cannot narrow the range.", release.id));
    const Verdict verdict = tag ? prober.probe({release, Patience::normal}) : Verdict::untestable;
    if (!is_decisive(verdict)) continue;
    for (const Revision& end : {bad, good.value_or(bad)}) {
      // A release that is newer than an end meets its line at the end itself, and says nothing about it.
      const auto fork = repository.merge_base(*tag, end.id);
      if (!fork || fork == end.id) continue;
      hints.should_be_good.emplace(*fork, verdict == Verdict::good);
      if (end.id != bad.id || verdict != Verdict::good) continue;
      hints.newest_good = repository.commit(*fork);
      hints.passing = releases.pick(release.id).toolchain;
    }
  }
  return hints;
}

}  // namespace bisect
