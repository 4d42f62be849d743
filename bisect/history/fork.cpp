#include "bisect/history/fork.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/base/hash.h"
#include "bisect/history/hunks.h"
#include "bisect/history/transplant.h"
#include "bisect/history/tree_diff.h"

namespace bisect {
namespace {

// Reading a commit's lines is slow, so only those at a line's end are compared by them. Patches lie there.
constexpr size_t patches_compared_by_lines = 200;

std::string tree_before(const Repository& repository, const Revision& commit) {
  return repository.commit(commit.parents.at(0)).tree;
}

Words paths_of(const Repository& repository, const Revision& commit) {
  return changed_paths(repository.handle(), tree_before(repository, commit), commit.tree);
}

// Equal for a commit and a copy of it that took no work, wherever its lines have moved.
std::string lines_changed(const Repository& repository, const Revision& commit) {
  Hasher hasher;
  for (const auto& path : paths_of(repository, commit)) {
    const std::string diff = unified_diff(repository.read(tree_before(repository, commit), path).value_or(""),
                                          repository.read(commit.tree, path).value_or(""), path);
    for (const auto line : lines_of(diff)) {
      if (line.starts_with('+') || line.starts_with('-')) hasher.add(line);
    }
  }
  return hasher.hex();
}

bool share_a_file(const Repository& repository, const Revision& a, const Revision& b) {
  const Words paths = paths_of(repository, a);
  const Words others = paths_of(repository, b);
  return std::find_first_of(paths.begin(), paths.end(), others.begin(), others.end()) != paths.end();
}

// What a copy of the commit may have in common with it, the surest first. One that had conflicts has other
// lines, but still its origin or its subject.
Words marks_of(const Repository& repository, const std::vector<Revision>& line, size_t at) {
  static const RE2 picked("from commit ([0-9a-f]{40})", RE2::Latin1);
  const Revision& commit = line[at];
  Words marks;
  if (line.size() - at <= patches_compared_by_lines) marks.push_back(lines_changed(repository, commit));
  if (std::string origin; RE2::PartialMatch(commit.message, picked, &origin)) marks.push_back(origin);
  append(marks, {commit.id, commit.subject});
  return marks;
}

}  // namespace

Fork::Fork(Repository repository, const std::array<std::string, 2>& pins)
    : repository_(std::move(repository)) {
  const auto base = repository_.merge_base(pins[0], pins[1]);
  if (!base || has(pins, *base)) return;
  std::array<std::vector<Revision>, 2> lines;
  for (const size_t side : {0, 1}) {
    lines[side] = repository_.line_between(*base, pins[side]);
    for (const Revision& commit : lines[side]) positions_[side].emplace(commit.id, positions_[side].size());
    std::erase_if(lines[side],
                  [&](auto& commit) { return commit.id == *base || commit.parents.size() != 1; });
  }
  std::map<std::string, const Revision*> latest;
  for (size_t at = 0; at < lines[1].size(); ++at) {
    for (const auto& mark : marks_of(repository_, lines[1], at)) latest[mark] = &lines[1][at];
  }
  for (size_t at = 0; at < lines[0].size(); ++at) {
    const Revision& patch = lines[0][at];
    for (const auto& mark : marks_of(repository_, lines[0], at)) {
      if (!latest.contains(mark) || !share_a_file(repository_, patch, *latest.at(mark))) continue;
      const Revision& copy = *latest.at(mark);
      patches_.push_back(
          {{patch, copy}, lines_changed(repository_, patch) != lines_changed(repository_, copy)});
      break;
    }
  }
}

Fork::Patched Fork::with_patches(git_repository* store, const Revision& revision) const {
  const auto has_already = [&](const Patch& patch, size_t side) {
    if (positions_[1 - side].contains(revision.id)) return false;
    const auto at = positions_[side].find(revision.id);
    if (at == positions_[side].end()) return repository_.is_ancestor(patch.copies[side].id, revision.id);
    return positions_[side].at(patch.copies[side].id) <= at->second;
  };
  Patched patched{revision.tree};
  const auto carry = [&](const Revision& commit) {
    const auto tree = move_whole_change(store, patched.tree, tree_before(repository_, commit), commit.tree,
                                        [](const std::string& /*path*/) { return true; });
    if (tree && std::exchange(patched.tree, *tree) != *tree) patched.carried.push_back(commit.id);
    return tree.has_value();
  };
  for (const Patch& patch : patches_) {
    const auto& [first, second] = patch.copies;
    const bool has_second = has_already(patch, 1);
    if (!has_second && (has_already(patch, 0) || carry(first))) continue;
    if (!has_second && !carry(second)) {
      patched.departures.push_back("the patch " + short_id(first.id) + " left out");
    } else if (patch.is_reworked) {
      patched.departures.push_back(short_id(second.id) + " in place of the patch " + short_id(first.id));
    }
  }
  return patched;
}

std::string Fork::describe(const std::string& commit) const {
  const auto lies_below = [&](const Patch& patch) {
    return positions_[1].at(patch.copies[1].id) < positions_[1].at(commit);
  };
  std::string text;
  if (positions_[0].contains(commit)) {
    text = "It was dropped: only the good pin has it. ";
  } else if (positions_[1].contains(commit) && !patches_.empty() &&
             std::ranges::all_of(patches_, lies_below)) {
    text = "It was added on top of the patches. ";
  }
  if (patches_.empty()) return std::string(trim(text));
  return fmt::format("{}Every revision was built with the {} that both pins have.", text,
                     patches_.size() == 1 ? "patch" : fmt::format("{} patches", patches_.size()));
}

}  // namespace bisect
