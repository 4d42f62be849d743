#include "src/driver/release_timeline.h"

namespace bisect {

ReleaseTimeline::ReleaseTimeline(std::vector<Release> releases) : releases_(std::move(releases)) {
  for (const auto& release : releases_)
    revisions_.push_back({.id = release.toolchain.revision, .subject = release.prefix});
}

Route ReleaseTimeline::route(const Revision& good, const Revision& bad) const {
  const size_t from = index_of(good);
  const size_t to = index_of(bad);
  Route route{.revisions = from < to ? after(good, to - from) : before(good, from - to)};
  route.revisions.insert(route.revisions.begin(), good);
  route.base = from < to ? 0 : route.last();
  return route;
}

std::vector<Revision> ReleaseTimeline::before(const Revision& revision, size_t count) const {
  std::vector<Revision> found;
  for (size_t i = index_of(revision); i > 0 && found.size() < count; --i) found.push_back(revisions_[i - 1]);
  return found;
}

std::vector<Revision> ReleaseTimeline::after(const Revision& revision, size_t count) const {
  std::vector<Revision> found;
  for (size_t i = index_of(revision) + 1; i < revisions_.size() && found.size() < count; ++i)
    found.push_back(revisions_[i]);
  return found;
}

std::optional<BuildRecord> ReleaseTimeline::recall(const Revision& revision) const {
  return BuildRecord{.fingerprint = releases_[index_of(revision)].toolchain.fingerprint};
}

Supply ReleaseTimeline::supply(const Revision& revision, bool /*with_checkout*/) {
  Toolchain toolchain = releases_[index_of(revision)].toolchain;
  toolchain.checkout = fs::current_path();  // for a script, which has no checkout to run in
  return {toolchain, "installed"};
}

}  // namespace bisect
