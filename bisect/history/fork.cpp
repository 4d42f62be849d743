#include "bisect/history/fork.h"

#include <fmt/format.h>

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

// One that had conflicts has other lines, but still its subject and some of its files.
bool is_reworked_copy(const Repository& repository, const Revision& a, const Revision& b) {
  if (contains(a.message, "from commit " + b.id) || contains(b.message, "from commit " + a.id)) return true;
  if (a.subject != b.subject) return false;
  const Words paths = paths_of(repository, a);
  const Words others = paths_of(repository, b);
  return std::find_first_of(paths.begin(), paths.end(), others.begin(), others.end()) != paths.end();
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
  std::array<std::map<std::string, std::string>, 2> changes;
  for (const size_t side : {0, 1}) {
    const size_t first = lines[side].size() - std::min(lines[side].size(), patches_compared_by_lines);
    for (size_t i = first; i < lines[side].size(); ++i)
      changes[side][lines[side][i].id] = lines_changed(repository_, lines[side][i]);
  }
  for (const Revision& patch : lines[0]) {
    auto copy = std::find_if(lines[1].rbegin(), lines[1].rend(), [&](const Revision& other) {
      return changes[0].contains(patch.id) && changes[1].contains(other.id) &&
             changes[0].at(patch.id) == changes[1].at(other.id);
    });
    if (copy == lines[1].rend()) {
      copy = std::find_if(lines[1].rbegin(), lines[1].rend(),
                          [&](const Revision& other) { return is_reworked_copy(repository_, patch, other); });
    }
    if (copy != lines[1].rend()) patches_.push_back({patch, *copy});
  }
}

Fork::Patched Fork::with_patches(git_repository* store, const Revision& revision) const {
  const auto has_already = [&](const std::array<Revision, 2>& patch) {
    for (const size_t side : {0, 1}) {
      if (const auto at = positions_[side].find(revision.id); at != positions_[side].end())
        return positions_[side].at(patch[side].id) <= at->second;
    }
    return repository_.is_ancestor(patch[0].id, revision.id) ||
           repository_.is_ancestor(patch[1].id, revision.id);
  };
  Patched patched{revision.tree};
  const auto carry = [&](const Revision& commit) {
    const auto tree = move_whole_change(store, patched.tree, tree_before(repository_, commit), commit.tree,
                                        [](const std::string& /*path*/) { return true; });
    if (tree && std::exchange(patched.tree, *tree) != *tree) patched.carried.push_back(commit.id);
    return tree.has_value();
  };
  for (const auto& patch : patches_) {
    if (has_already(patch) || carry(patch[0])) continue;
    if (!carry(patch[1])) {
      patched.departures.push_back("the patch " + short_id(patch[0].id) + " left out");
    } else if (lines_changed(repository_, patch[0]) != lines_changed(repository_, patch[1])) {
      patched.departures.push_back("the patch " + short_id(patch[1].id) + " for " + short_id(patch[0].id));
    }
  }
  return patched;
}

std::string Fork::describe(const std::string& commit) const {
  const auto lies_below = [&](const std::array<Revision, 2>& patch) {
    return positions_[1].at(patch[1].id) < positions_[1].at(commit);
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
