#include "bisect/history/taken_back.h"

#include "bisect/history/libgit2.h"
#include "bisect/history/transplant.h"
#include "bisect/history/tree_diff.h"

namespace bisect {
namespace {

// Lines such as `return true;` are written anywhere, so their return elsewhere is no sign of a move.
constexpr size_t shortest_telling_line = 24;

// Edits to neighbouring lines make one hunk, though they may have nothing to do with each other.
std::vector<Hunk> line_by_line(const std::vector<Hunk>& hunks) {
  std::vector<Hunk> single;
  for (const Hunk& hunk : hunks) {
    if (hunk.old_count != hunk.new_count) single.push_back(hunk);
    for (size_t i = 0; hunk.old_count == hunk.new_count && i < hunk.old_count; ++i)
      single.push_back({hunk.old_start + i, 1, hunk.new_start + i, 1});
  }
  return single;
}

// How far the hunks move these lines of their old side, or this gap between two lines. Nothing if they edit
// there.
std::optional<std::ptrdiff_t> shift_of_lines(const std::vector<Hunk>& hunks, size_t start, size_t count) {
  std::ptrdiff_t shift = 0;
  for (const Hunk& hunk : hunks) {
    const size_t end = hunk.old_start + hunk.old_count;
    const bool fills_gap =
        count == 0 && hunk.new_count > hunk.old_count && hunk.old_start <= start && start <= end;
    if (fills_gap || (hunk.old_start < start + count && start < end)) return std::nullopt;
    if (end <= start)
      shift += static_cast<std::ptrdiff_t>(hunk.new_count) - static_cast<std::ptrdiff_t>(hunk.old_count);
  }
  return shift;
}

std::set<std::string> lines_written_by(const Repository& repository, const std::string& parent_tree,
                                       const Revision& commit) {
  std::set<std::string> written;
  for (const auto& path : changed_paths(repository.handle(), parent_tree, commit.tree)) {
    const std::string text = repository.read(commit.tree, path).value_or("");
    const auto lines = lines_of(text);
    for (const Hunk& hunk : hunks_between(repository.read(parent_tree, path).value_or(""), text)) {
      for (size_t i = 0; i < hunk.new_count; ++i) written.emplace(trim(lines.at(hunk.new_start + i - 1)));
    }
  }
  return written;
}

}  // namespace

TakenBack::TakenBack(const Repository& repository, const Revision& commit, const Revision& previous,
                     const Revision& later, const Words& paths) {
  const std::string parent_tree = repository.commit(commit.parents.at(0)).tree;
  std::optional<std::set<std::string>> written_later;
  for (const auto& path : paths) {
    File file{repository.read(parent_tree, path), repository.read(commit.tree, path)};
    const auto now = repository.read(later.tree, path);
    const auto until_now = repository.read(previous.tree, path);
    if (file.before.has_value() != now.has_value() || now == until_now) continue;
    const std::vector<Hunk> were_there =
        line_by_line(hunks_between(file.before.value_or(""), until_now.value_or("")));
    const std::vector<Hunk> lasting = line_by_line(hunks_between(file.before.value_or(""), now.value_or("")));
    const std::string after = file.after.value_or("");
    const auto new_lines = lines_of(after);
    for (const Hunk& hunk : line_by_line(hunks_between(file.before.value_or(""), after))) {
      if (!shift_of_lines(lasting, hunk.old_start, hunk.old_count) ||
          shift_of_lines(were_there, hunk.old_start, hunk.old_count))
        continue;
      if (!written_later) written_later = lines_written_by(repository, previous.tree, later);
      const auto first = new_lines.begin() + static_cast<std::ptrdiff_t>(hunk.new_start - 1);
      const auto last = first + static_cast<std::ptrdiff_t>(hunk.new_count);
      const bool was_moved =
          std::any_of(first, last, [](auto line) { return trim(line).size() >= shortest_telling_line; }) &&
          std::all_of(first, last,
                      [&](auto line) { return written_later->contains(std::string(trim(line))); });
      if (!was_moved) file.hunks.push_back(hunk);
    }
    if (!file.hunks.empty() || file.before.has_value() != file.after.has_value())
      files_[path] = std::move(file);
  }
}

std::optional<std::string> TakenBack::applied_to(git_repository* scratch, const std::string& tree) const {
  TreeEditor editor(scratch, tree);
  for (const auto& [path, file] : files_) {
    const auto current = git::read_blob(scratch, tree, path);
    if (!file.before || !file.after) {
      if (current != file.before) editor.put(path, file.before);
      continue;
    }
    if (!current) return std::nullopt;
    const std::vector<Hunk> edits = line_by_line(hunks_between(*file.after, *current));
    std::vector<Hunk> hunks = file.hunks;
    for (Hunk& hunk : hunks) {
      const auto shift = shift_of_lines(edits, hunk.new_start, hunk.new_count);
      if (!shift) return std::nullopt;
      hunk.new_start += *shift;
    }
    editor.put(path, undo_hunks(*file.before, *current, hunks));
  }
  return editor.write_tree();
}

}  // namespace bisect
