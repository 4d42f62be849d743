#include "src/driver/release_hints.h"

#include <fmt/format.h>

#include "bisect/history/resolve.h"

namespace bisect {

ReleaseHints consult_releases(Lab& lab, size_t recipe, const Revision& bad) {
  ReleaseHints hints;
  if (lab.releases() == nullptr || lab.workshop() == nullptr) return hints;
  const Repository& repository = lab.workshop()->repository();
  const auto prober = lab.prober_on(*lab.releases(), recipe);
  prober->set_reference(lab.prober(recipe).reference());
  for (const auto& release : lab.releases()->revisions()) {
    const auto& version = lab.releases()->version_of(release);
    const auto tag = version.empty() ? std::nullopt : find_release(repository, version);
    if (!tag)
      lab.journal().note(
          fmt::format("Release {} has no tag in the repository, so it cannot narrow the range.", release.id));
    const Verdict verdict = tag ? prober->probe(release) : Verdict::untestable;
    if (!is_decisive(verdict)) continue;
    for (const Revision& end : {bad, lab.good().value_or(bad)}) {
      // A release that is newer than an end meets its line at the end itself, and says nothing about it.
      const auto fork = repository.merge_base(*tag, end.id);
      if (!fork || fork == end.id) continue;
      hints.should_be_good.emplace(*fork, verdict == Verdict::good);
      if (end.id == bad.id && verdict == Verdict::good) hints.newest_good = repository.commit(*fork);
    }
  }
  return hints;
}

}  // namespace bisect
