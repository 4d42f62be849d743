#include "bisect/history/carry.h"

#include <set>

#include "bisect/base/error.h"
#include "bisect/base/process.h"
#include "bisect/history/libgit2.h"
#include "bisect/history/transplant.h"

namespace bisect {
namespace {

// Its entries, which end in a zero byte. They go through a file, because a long output is kept only in part.
Words listing_by(const Words& argv, const fs::path& folder, const fs::path& input = "/dev/null") {
  fs::remove(folder / "listing");
  const ProcessResult result =
      run_process({.argv = argv, .folder = folder, .input = input, .output_file = folder / "listing"});
  if (!result.ok()) throw MachineError("git {} failed: {}", argv[1], trim(result.errors));
  return split(read_file(folder / "listing"), '\0');
}

// The old and the new names of the files that the folder's patch changes.
std::set<std::string> paths_in_patch(const fs::path& folder) {
  std::set<std::string> paths;
  for (const char* direction : {"--no-reverse", "--reverse"}) {
    for (const auto& line : listing_by({"git", "apply", "--numstat", "-z", direction, "patch"}, folder))
      paths.insert(line.substr(line.find('\t', line.find('\t') + 1) + 1));
  }
  return paths;
}

// git does this, because libgit2 gives up on a hunk whose lines have shifted. It would also give new times to
// objects that the checkout borrows from the user. So it works on copies of only the files that it needs.
std::optional<std::string> patched(const Checkout& checkout, const std::string& tree,
                                   const std::string& patch) {
  const ScratchFolder scratch(checkout.scratch());
  write_file(scratch.path() / "patch", patch);
  git::Repo copies;
  git::check(git_repository_init(copies.out(), scratch.path().c_str(), 0), "apply a patch");
  git::Handle<git_index, git_index_free> whole;
  git::check(git_index_new(whole.out()), "apply a patch");
  git::check(git_index_read_tree(whole.get(), git::find_tree(checkout.handle(), git::oid_of(tree)).get()),
             "read a tree");
  std::string before;
  for (const auto& path : paths_in_patch(scratch.path())) {
    const git_index_entry* entry = git_index_get_bypath(whole.get(), path.c_str(), 0);
    if (entry == nullptr) continue;
    if (const auto content = git::read_blob(checkout.handle(), tree, path))
      git::write_blob(copies.get(), *content);
    before += fmt::format("{:o} {}\t{}{}", entry->mode, git::hex_of(&entry->id), path, '\0');
    git::check(git_index_remove(whole.get(), path.c_str(), 0), "apply a patch");
  }
  write_file(scratch.path() / "before", before);
  listing_by({"git", "update-index", "-z", "--index-info"}, scratch.path(), scratch.path() / "before");
  const Words apply{"git", "apply", "--cached", "--ignore-whitespace", "-C1", "patch"};
  if (!run_process({.argv = apply, .folder = scratch.path()}).ok()) return std::nullopt;
  for (const auto& line : listing_by({"git", "ls-files", "-z", "--stage"}, scratch.path())) {
    const Words fields = split(line, ' ');
    const git_index_entry entry{.mode = std::uint32_t(std::stoul(fields.at(0), nullptr, 8)),
                                .id = git::oid_of(fields.at(1)),
                                .path = line.c_str() + line.find('\t') + 1};
    // A submodule's commit is not among the copies.
    if (git::Blob blob; git_blob_lookup(blob.out(), copies.get(), &entry.id) == 0)
      git::write_blob(checkout.handle(), {static_cast<const char*>(git_blob_rawcontent(blob.get())),
                                          size_t(git_blob_rawsize(blob.get()))});
    git::check(git_index_add(whole.get(), &entry), "apply a patch");
  }
  git_oid id;
  git::check(git_index_write_tree_to(&id, whole.get(), checkout.handle()), "write a tree");
  return git::hex_of(&id);
}

}  // namespace

Carry read_carry(const Repository& repository, const std::string& typed,
                 std::string (*resolve)(const Repository&, const std::string&)) {
  if (!is_file(typed)) {
    if (typed.ends_with(".patch") || typed.ends_with(".diff"))
      throw UsageError("--carry {}: there is no such file.", typed);
    const std::string id = resolve(repository, typed);
    if (repository.commit(id).parents.empty())
      throw UsageError("--carry {}: it has no parent, so it is not a change.", typed);
    return {id, ""};
  }
  Carry carry{fs::path(typed).filename(), as_typed(read_input(typed))};
  if (!carry.patch.ends_with('\n')) carry.patch += '\n';
  const ScratchFolder scratch(fs::temp_directory_path());
  write_file(scratch.path() / "patch", carry.patch);
  const ProcessResult result =
      run_process({.argv = {"git", "apply", "--numstat", "patch"}, .folder = scratch.path()});
  if (!result.ok() || result.output.empty())
    throw UsageError("--carry {}: git cannot read it as a patch. {}", typed, trim(result.errors));
  return carry;
}

Altered apply_carries(const Repository& repository, const Checkout& checkout, std::string tree,
                      const std::vector<Carry>& carries) {
  Altered altered{std::move(tree), {}};
  for (const auto& carry : carries) {
    std::optional<std::string> next;
    if (carry.patch.empty()) {
      const Revision commit = repository.commit(carry.name);
      next = move_whole_change(checkout.handle(), altered.tree, repository.commit(commit.parents.at(0)).tree,
                               commit.tree, [](const std::string& /*path*/) { return true; });
    } else {
      next = patched(checkout, altered.tree, carry.patch);
    }
    if (!next || next == altered.tree) continue;
    altered.tree = *next;
    altered.carried.push_back(carry.name);
  }
  return altered;
}

}  // namespace bisect
