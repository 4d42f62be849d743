#include "bisect/history/submodules.h"

#include "bisect/base/error.h"
#include "bisect/base/process.h"
#include "bisect/history/libgit2.h"

namespace bisect {
namespace {

constexpr int deepest_submodule = 8;

ProcessResult git_in(const fs::path& folder, const Words& arguments) {
  Words argv{"git"};
  append(argv, arguments);
  return run_process({.argv = argv, .folder = folder, .environment = {{"GIT_TERMINAL_PROMPT", "0"}}});
}

std::string answer_of(const fs::path& folder, const Words& arguments) {
  return std::string(trim(git_in(folder, arguments).output));
}

// The user's copy of a repository: where its git folder and its files are. Either may be absent.
struct UsersCopy {
  fs::path git_folder;
  fs::path files;
  std::string url;
};

UsersCopy copy_of(const UsersCopy& parent, const fs::path& source, const std::string& name,
                  const std::string& path) {
  UsersCopy copy{
      parent.git_folder / "modules" / name, parent.files / path,
      answer_of(source, {"config", "-f", parent.git_folder / "config", "submodule." + name + ".url"})};
  if (!is_folder(copy.git_folder)) copy.git_folder = copy.files / ".git";
  if (copy.url.empty())
    copy.url = answer_of(source, {"config", "-f", ".gitmodules", "submodule." + name + ".url"});
  std::string base = parent.url;
  for (; copy.url.starts_with("../"); copy.url.erase(0, 3))
    base.erase(std::min(base.rfind('/'), base.size()));
  if (base != parent.url || copy.url.starts_with("./")) copy.url = base + "/" + copy.url;
  return copy;
}

void move_to(const std::string& commit, const UsersCopy& copy, const fs::path& folder,
             const std::string& remedy) {
  fs::create_directories(folder);
  for (const char* stale : {"index.lock", "config.lock", "HEAD.lock"}) fs::remove(folder / ".git" / stale);
  output_of({"git", "init", "-q", folder});
  if (is_folder(copy.git_folder / "objects"))
    write_file(folder / ".git/objects/info/alternates", (copy.git_folder / "objects").string() + "\n");
  // git's checkout succeeds even where it lacks a file, so this is asked first.
  const auto is_whole = [&] {
    return git_in(folder, {"rev-list", "--quiet", "--objects", commit + "^{tree}"}).ok();
  };
  std::string complaint;
  // A server may give only branches. A blobless copy has the commit, so only --refetch brings its files.
  for (const Words& fetch : {Words{"fetch", "-q", "--", copy.url, commit},
                             {"fetch", "-q", "--", copy.url, "+refs/heads/*:refs/remotes/origin/*"},
                             {"fetch", "-q", "--refetch", "--", copy.url, commit}}) {
    if (is_whole()) break;
    const ProcessResult result = git_in(folder, fetch);
    if (complaint.empty()) complaint = result.errors.substr(0, result.errors.find('\n'));
  }
  if (!is_whole()) {
    throw MachineError("the submodule {} lacks {}, and {} does not give it ({}). If it has moved, run: {}",
                       folder.filename().string(), short_id(commit), copy.url, complaint, remedy);
  }
  output_of({"git", "checkout", "-q", "--force", "--detach", commit}, folder);
}

void check_out_below(const UsersCopy& parent, git_repository* repo, const std::string& tree,
                     const fs::path& source, int depth) {
  if (!is_file(source / ".gitmodules") || depth > deepest_submodule) return;
  for (const auto& setting :
       split(git_in(source, {"config", "-z", "-f", ".gitmodules", "--get-regexp", R"(^submodule\..*\.path$)"})
                 .output,
             '\0')) {
    const size_t end = setting.find('\n');
    const std::string name = setting.substr(0, end - std::string_view(".path").size())
                                 .substr(std::string_view("submodule.").size());
    const std::string path = setting.substr(end + 1);
    const git::Entry entry = git::find_entry(repo, tree, path);
    if (entry.get() == nullptr || git_tree_entry_type(entry.get()) != GIT_OBJECT_COMMIT ||
        has(fs::path(name), ".."))
      continue;
    const UsersCopy copy = copy_of(parent, source, name, path);
    const std::string commit = git::hex_of(git_tree_entry_id(entry.get()));
    move_to(commit, copy, source / path,
            shell_join({"git", "config", "-f", parent.git_folder / "config", "submodule." + name + ".url",
                        "NEW-URL"}));
    const Repository inner(source / path);
    check_out_below(copy, inner.handle(), inner.commit(commit).tree, source / path, depth + 1);
  }
}

}  // namespace

void check_out_submodules(const Repository& origin, git_repository* workspace, const std::string& tree,
                          const fs::path& source) {
  if (!is_file(source / ".gitmodules")) return;
  const std::string url =
      answer_of(source, {"config", "-f", origin.common_folder() / "config", "remote.origin.url"});
  check_out_below({origin.common_folder(), origin.root(), url.empty() ? origin.root().string() : url},
                  workspace, tree, source, 0);
}

}  // namespace bisect
