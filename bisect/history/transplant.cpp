#include "bisect/history/transplant.h"

#include "bisect/history/hunks.h"
#include "bisect/history/libgit2.h"
#include "bisect/history/partial_clone.h"
#include "bisect/history/tree_diff.h"

namespace bisect {
namespace {

// A compiler may report an error a little way from the hunk that causes it.
constexpr size_t lines_from_error = 30;

struct MergedText {
  std::string text;
  bool clean = false;
};

MergedText merge_text(const std::string& ancestor, const std::string& ours, const std::string& theirs,
                      git_merge_file_favor_t favour) {
  const auto input = [](const std::string& text) {
    return git_merge_file_input{
        .version = GIT_MERGE_FILE_INPUT_VERSION, .ptr = text.data(), .size = text.size()};
  };
  const git_merge_file_input before = input(ancestor);
  const git_merge_file_input mine = input(ours);
  const git_merge_file_input other = input(theirs);
  const git_merge_file_options options{.version = GIT_MERGE_FILE_OPTIONS_VERSION, .favor = favour};
  git_merge_file_result result{};
  git::check(git_merge_file(&result, &before, &mine, &other, &options), "merge a file");
  MergedText merged{result.ptr == nullptr ? ours : std::string(result.ptr, result.len),
                    result.automergeable != 0};
  git_merge_file_result_free(&result);
  return merged;
}

size_t distance_from(const Hunk& hunk, size_t line) {
  const size_t last = hunk.new_start + std::max<size_t>(hunk.new_count, 1) - 1;
  return line < hunk.new_start ? hunk.new_start - line : line - std::min(line, last);
}

}  // namespace

TreeEditor::Merge TreeEditor::move(const std::string& path, const std::string& from_tree,
                                   const std::string& to_tree) {
  const auto from = git::read_blob(repo_, from_tree, path);
  const auto to = git::read_blob(repo_, to_tree, path);
  const auto current = text(path);
  if (!to) return Merge::no_effect;
  if (!current && !git::id_at(repo_, base_tree_, path).empty() && !edited_.contains(path))
    return Merge::refused;
  if (from && !current) return Merge::refused;
  MergedText merged = merge_text(from.value_or(""), current.value_or(""), *to, GIT_MERGE_FILE_FAVOR_NORMAL);
  if (!merged.clean)
    merged.text = merge_text(from.value_or(""), current.value_or(""), *to, GIT_MERGE_FILE_FAVOR_OURS).text;
  if (merged.text == current) return merged.clean ? Merge::no_effect : Merge::refused;
  edited_[path] = std::move(merged.text);
  return merged.clean ? Merge::clean : Merge::in_part;
}

bool TreeEditor::drop_hunks(const std::string& path, const std::set<size_t>& lines) {
  if (!edited_.contains(path)) return false;
  const std::string original = base_text(path).value_or("");
  const std::string edited = edited_.at(path).value_or("");
  const std::vector<Hunk> hunks = hunks_between(original, edited);
  std::set<const Hunk*> dropped;
  for (const size_t line : lines) {
    const auto nearest = std::min_element(hunks.begin(), hunks.end(), [&](auto& a, auto& b) {
      return distance_from(a, line) < distance_from(b, line);
    });
    if (nearest != hunks.end() && distance_from(*nearest, line) <= lines_from_error)
      dropped.insert(&*nearest);
  }

  if (dropped.empty()) return false;
  std::vector<Hunk> in_order;
  for (const Hunk* hunk : dropped) in_order.push_back(*hunk);
  edited_[path] = undo_hunks(original, edited, in_order);
  if (dropped.size() == hunks.size()) restore(path);
  return true;
}

std::optional<std::string> TreeEditor::text(const std::string& path) const {
  return edited_.contains(path) ? edited_.at(path) : base_text(path);
}

std::optional<std::string> TreeEditor::base_text(const std::string& path) const {
  return git::read_blob(repo_, base_tree_, path);
}

Words TreeEditor::edited_paths() const {
  Words paths;
  for (const auto& [path, text] : edited_) paths.push_back(path);
  return paths;
}

std::string TreeEditor::write_tree() const {
  if (edited_.empty()) return base_tree_;
  std::vector<git_tree_update> updates;
  for (const auto& [path, text] : edited_) {
    const git::Entry entry = git::find_entry(repo_, base_tree_, path);
    git_tree_update& update =
        updates.emplace_back(git_tree_update{.action = GIT_TREE_UPDATE_UPSERT, .path = path.c_str()});
    update.filemode = entry.get() == nullptr ? GIT_FILEMODE_BLOB : git_tree_entry_filemode(entry.get());
    const bool is_submodule = text && update.filemode == GIT_FILEMODE_COMMIT;
    update.id = is_submodule ? git::oid_of(*text) : git::write_blob(repo_, text.value_or(""));
    if (!text) update.action = GIT_TREE_UPDATE_REMOVE;
  }
  git_oid tree;
  const git::Tree base = git::find_tree(repo_, git::oid_of(base_tree_));
  git::check(git_tree_create_updated(&tree, repo_, base.get(), updates.size(), updates.data()),
             "write a tree");
  return git::hex_of(&tree);
}

std::optional<std::string> move_whole_change(git_repository* repo, const std::string& base_tree,
                                             const std::string& from_tree, const std::string& to_tree,
                                             const std::function<bool(const std::string&)>& matters) {
  // libgit2's merge reads all three trees whole, which takes seconds on LLVM. Plain edits do not need it.
  TreeEditor editor(repo, base_tree);
  bool is_plain = true;
  for (const auto& path : changed_paths(repo, from_tree, to_tree)) {
    const std::string current = git::id_at(repo, base_tree, path);
    if (!matters(path) && current == git::id_at(repo, from_tree, path)) continue;
    is_plain =
        is_plain && !current.empty() && editor.move(path, from_tree, to_tree) == TreeEditor::Merge::clean;
    if (!matters(path)) editor.restore(path);
  }
  if (is_plain) return editor.write_tree();

  git_merge_options options = GIT_MERGE_OPTIONS_INIT;
  if (const PartialClone* clone = PartialClone::serving(repo)) {
    const Words paths = changed_paths(repo, from_tree, to_tree);
    for (const auto& side : {base_tree, from_tree, to_tree}) clone->fetch_files(repo, side, &paths);
    options.flags = 0;  // looking for renames would read files that the clone does not have
  }
  const auto tree = [&](const std::string& id) { return git::find_tree(repo, git::oid_of(id)); };
  git::Handle<git_index, git_index_free> index;
  const int status = git_merge_trees(index.out(), repo, tree(from_tree).get(), tree(base_tree).get(),
                                     tree(to_tree).get(), &options);
  if (status == GIT_ENOTFOUND) return std::nullopt;  // it would take a file that the repository lacks
  git::check(status, "merge");
  if (git_index_has_conflicts(index.get()) != 0) return std::nullopt;
  git_oid merged;
  git::check(git_index_write_tree_to(&merged, index.get(), repo), "write a tree");
  return git::hex_of(&merged);
}

}  // namespace bisect
