#include "bisect/history/containment.h"

#include <re2/re2.h>

#include <unordered_map>
#include <unordered_set>

#include "bisect/base/interrupt.h"
#include "bisect/history/libgit2.h"
#include "bisect/history/reverts.h"

namespace bisect {
namespace {

// Without a commit graph, asking libgit2 about each of LLVM's tags walks the whole history each time. One
// walk that stops at older commits does for all, given some room for wrong clocks.
constexpr std::int64_t clock_slack = std::int64_t{30} * 24 * 3600;

// By the numbers in them, with a release candidate before its release.
std::pair<std::vector<int>, int> release_order(const std::string& dotted, const std::string& candidate) {
  std::vector<int> numbers;
  for (const auto& part : split(dotted, '.')) numbers.push_back(std::stoi(part));
  return {numbers, candidate.empty() ? 1000 : std::stoi(candidate)};
}

using Children = std::unordered_multimap<std::string, std::string>;

// With the roots themselves; parents come before their children.
Words descendants_of(const Words& roots, const Children& children) {
  Words finished;
  std::unordered_set<std::string> visited;
  std::vector<std::pair<std::string, bool>> stack;  // whether its children are done
  for (const auto& root : roots) stack.emplace_back(root, false);
  while (!stack.empty()) {
    const auto [id, is_done] = std::move(stack.back());
    stack.pop_back();
    if (is_done) finished.push_back(id);
    if (is_done || !visited.insert(id).second) continue;
    stack.emplace_back(id, true);
    for (auto [child, end] = children.equal_range(id); child != end; ++child)
      stack.emplace_back(child->second, false);
  }
  std::reverse(finished.begin(), finished.end());
  return finished;
}

// The commits that bring a change in or take it out, by their places: whether it is there afterwards.
std::map<size_t, bool> turns_of(const Words& landings, const std::vector<const Revision*>& commits) {
  std::map<size_t, bool> turns;
  for (size_t at = 0; at < commits.size(); ++at) {
    if (has(landings, commits[at]->id)) turns[at] = true;
  }
  for (const auto& [by, to, undoes] : references_among(commits)) {
    if (turns.contains(to)) turns.emplace(by, turns.at(to) != undoes);
  }
  return turns;
}

}  // namespace

Words releases_containing(const Repository& repository, const Revision& commit) {
  static const RE2 release(
      R"(refs/tags/((?:releases/)?(?:[A-Za-z][\w-]*?)?(\d{1,8}(?:\.\d{1,8})*)(?:-?rc(\d{1,3}))?))");
  std::multimap<std::pair<std::vector<int>, int>, std::pair<std::string, std::string>> tags;
  Words pending;
  for (const auto& reference : repository.references()) {
    std::string name;
    std::string dotted;
    std::string candidate;
    if (!RE2::FullMatch(reference, release, &name, &dotted, &candidate)) continue;
    if (const auto id = repository.rev_parse(reference)) {
      tags.insert({release_order(dotted, candidate), {name, *id}});
      pending.push_back(*id);
    }
  }

  Children children;
  std::unordered_map<std::string, Revision> telling{{commit.id, commit}};  // may bring it in or take it out
  std::unordered_set<std::string> visited{commit.id};
  Words holders{commit.id};
  while (!pending.empty()) {
    throw_if_interrupted();
    const std::string id = std::move(pending.back());
    pending.pop_back();
    if (!visited.insert(id).second) continue;
    const Revision revision = repository.commit(id);
    if (revision.time < commit.time - clock_slack) continue;
    const bool is_pick = contains(revision.message, "cherry picked from commit " + commit.id);
    if (is_pick) holders.push_back(id);
    if (is_pick || may_refer_to_another(revision) || have_same_title(revision, commit))
      telling.emplace(id, revision);
    for (const auto& parent : revision.parents) children.emplace(parent, id);
    append(pending, revision.parents);
  }
  std::vector<const Revision*> commits;
  for (const auto& id : descendants_of(holders, children)) {
    if (telling.contains(id)) commits.push_back(&telling.at(id));
  }
  // Each branch has its own reverts and relands, and the last that a tag descends from decides.
  std::unordered_map<std::string, bool> holds;
  for (const auto& [place, is_there] : turns_of(holders, commits)) {
    for (const auto& id : descendants_of({commits[place]->id}, children)) holds[id] = is_there;
  }
  Words names;
  for (const auto& [order, tag] : tags) {
    if (holds[tag.second]) names.push_back(tag.first);
  }
  return names;
}

Words commits_only_in(const Repository& repository, const std::string& tip, const Words& hidden) {
  git::Walk walk;
  git::check(git_revwalk_new(walk.out(), repository.handle()), "walk the history");
  git_revwalk_sorting(walk.get(), GIT_SORT_TOPOLOGICAL | GIT_SORT_REVERSE);
  git_oid id = git::oid_of(tip);
  git::check(git_revwalk_push(walk.get(), &id), "walk the history");
  for (const auto& other : hidden) {
    id = git::oid_of(other);
    git::check(git_revwalk_hide(walk.get(), &id), "walk the history");
  }
  Words commits;
  int status = 0;
  while ((status = git_revwalk_next(&id, walk.get())) == 0) commits.push_back(git::hex_of(&id));
  if (status != GIT_ITEROVER) git::check(status, "walk the history");
  return commits;
}

}  // namespace bisect
