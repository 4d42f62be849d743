#include "bisect/history/revision_line.h"

#include "bisect/history/libgit2.h"

namespace bisect {

std::vector<Revision> CommitLine::after(const Revision& revision, size_t count) const {
  // From a release branch, later revisions are those on the main line after the branch point.
  const auto base = repository_.merge_base(revision.id, tip_);
  if (!base) return {};
  std::vector<Revision> line = repository_.line_between(*base, tip_);
  line.erase(line.begin());
  line.resize(std::min(count, line.size()));
  return line;
}

// One walk orders them all: parents before their children, and otherwise by date.
Words CommitLine::oldest_first(const std::set<std::string>& ids) const {
  if (ids.size() < 2) return {ids.begin(), ids.end()};
  git::Walk walk;
  git::check(git_revwalk_new(walk.out(), repository_.handle()), "walk the history");
  git_revwalk_sorting(walk.get(), GIT_SORT_TOPOLOGICAL | GIT_SORT_TIME | GIT_SORT_REVERSE);
  std::vector<git_oid> tips;
  for (const auto& id : ids)
    git::check(git_revwalk_push(walk.get(), &tips.emplace_back(git::oid_of(id))), "walk the history");
  git_oid id;
  if (git_merge_base_octopus(&id, repository_.handle(), tips.size(), tips.data()) == 0) {
    for (const auto& parent : repository_.commit(git::hex_of(&id)).parents) {
      id = git::oid_of(parent);
      git::check(git_revwalk_hide(walk.get(), &id), "walk the history");
    }
  }
  Words ordered;
  while (git_revwalk_next(&id, walk.get()) == 0) {
    if (ids.contains(git::hex_of(&id))) ordered.push_back(git::hex_of(&id));
  }
  return ordered;
}

size_t ReleaseLine::index_of(const std::string& id) const {
  return std::find_if(releases_.begin(), releases_.end(), [&](auto& release) { return release.id == id; }) -
         releases_.begin();
}

Route ReleaseLine::route(const Revision& good, const Revision& bad) const {
  const size_t from = index_of(good.id);
  const size_t to = index_of(bad.id);
  Route route{.revisions = from < to ? after(good, to - from) : before(good, from - to)};
  route.revisions.insert(route.revisions.begin(), good);
  route.base = from < to ? 0 : route.last();
  return route;
}

std::vector<Revision> ReleaseLine::before(const Revision& revision, size_t count) const {
  std::vector<Revision> found;
  for (size_t i = index_of(revision.id); i > 0 && found.size() < count; --i)
    found.push_back(releases_[i - 1]);
  return found;
}

std::vector<Revision> ReleaseLine::after(const Revision& revision, size_t count) const {
  std::vector<Revision> found;
  for (size_t i = index_of(revision.id) + 1; i < releases_.size() && found.size() < count; ++i)
    found.push_back(releases_[i]);
  return found;
}

Words ReleaseLine::oldest_first(const std::set<std::string>& ids) const {
  Words ordered;
  for (const auto& release : releases_) {
    if (ids.contains(release.id)) ordered.push_back(release.id);
  }
  return ordered;
}

std::optional<Revision> Strides::next() {
  const auto line = backward_ ? line_.before(start_, distance_) : line_.after(start_, distance_);
  if (std::exchange(reached_, line.size()) == line.size()) return std::nullopt;
  distance_ = start_.is_commit() ? distance_ * growth_ : distance_ + 1;
  return line.back();
}

}  // namespace bisect
