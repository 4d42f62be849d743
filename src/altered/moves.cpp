#include "src/altered/moves.h"

namespace bisect {
namespace {

// A file that reads its own copy of a header is compiled without the precompiled one.
constexpr double price_of_own_copy = 2;

std::vector<Words> paths_by_step(const CommitClues& clues) {
  std::vector<Words> all;
  for (const auto& step : clues.steps) {
    Words& paths = all.emplace_back();
    for (const auto file : step.files) paths.push_back(clues.files[file].path);
  }
  return all;
}

}  // namespace

MovesOntoBase::MovesOntoBase(git_repository* repo, const Route& route, const CommitClues& clues,
                             const BuildGraph& graph, size_t base)
    : clues_(clues), graph_(graph), base_(base), mover_(repo, route, base, paths_by_step(clues)) {}

std::optional<double> MovesOntoBase::seconds_for_readers(const Numbers& headers, const TreeEditor& editor) {
  std::set<std::string> readers;
  for (const auto header : headers) {
    const auto its_readers = private_headers_.readers_of(clues_.files[header].path, editor);
    if (!its_readers) return std::nullopt;
    readers.insert(its_readers->begin(), its_readers->end());
  }
  double seconds = 0;
  for (const auto& reader : readers) seconds += graph_.units[graph_.users.at(reader).at(0)].seconds;
  return price_of_own_copy * seconds;
}

Moves MovesOntoBase::fit(size_t step) {
  const auto together = mover_.with_those_in_the_way(step);
  const std::set<size_t> steps = together.value_or(std::set{step});
  TreeEditor editor = mover_.editor();
  std::set<std::uint32_t> changed;
  Move all{.fit = together ? clues_.steps[step].best_fit : Fit::partial};
  for (const size_t member : mover_.in_order(steps)) {
    if (member != step) all.along.push_back(member);
    for (const auto file : clues_.steps[member].files) {
      if (has_effect(mover_.move(editor, member, clues_.files[file].path))) changed.insert(file);
    }
  }
  if (changed.empty()) return {};
  all.files.assign(changed.begin(), changed.end());
  Move cheap = all;
  Numbers wide = all.files;
  std::erase_if(cheap.files, [&](auto file) { return clues_.files[file].is_wide; });
  std::erase_if(wide, [&](auto file) { return !clues_.files[file].is_wide; });
  if (wide.empty()) return {all};
  const auto seconds = together ? seconds_for_readers(wide, editor) : std::nullopt;
  cheap.fit = seconds ? Fit::narrow : Fit::partial;
  if (seconds) cheap.more_seconds = *seconds;
  if (cheap.files.empty() && cheap.more_seconds == 0) return {all};
  return {cheap, all};
}

MovesOntoBase::Edits MovesOntoBase::edits_for(const Transplant& transplant) const {
  Edits edits{mover_.editor()};
  std::set<size_t> steps;
  for (const auto& [step, move] : transplant.moves) {
    for (const auto file : move.files) edits.in_place.insert(clues_.files[file].path);
    std::vector<size_t> members = move.along;
    members.push_back(step);
    for (const size_t member : members) {
      steps.insert(member);
      edits.fits[member] = std::max(edits.fits[member], std::min(move.fit, clues_.steps[member].best_fit));
    }
  }
  for (const size_t step : mover_.in_order(steps)) {
    const bool takes_headers = edits.fits[step] > Fit::partial;
    for (const auto& path : mover_.paths_of(step)) {
      if (!takes_headers && !edits.in_place.contains(path)) continue;
      const auto merge = mover_.move(edits.editor, step, path);
      if (has_conflict(merge)) edits.fits[step] = Fit::partial;
      if (has_effect(merge)) edits.paths[step].push_back(path);
    }
  }
  // In a group, a step can come to change a file that it left alone when it was fitted.
  for (const auto& file : clues_.files) {
    if (!file.is_wide) edits.in_place.insert(file.path);
  }
  return edits;
}

std::string MovesOntoBase::tree_of(const Edits& edits) {
  TreeEditor editor = edits.editor;
  Words headers = editor.edited_paths();
  std::erase_if(headers, [&](const std::string& path) { return edits.in_place.contains(path); });
  private_headers_.confine(std::move(headers), editor);
  return editor.write_tree();
}

}  // namespace bisect
