#include "bisect/history/submodules.h"

#include <fmt/format.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/process.h"
#include "bisect/history/libgit2.h"

namespace bisect {
namespace {

// It lies in our copy of a submodule once that has been wanted.
constexpr const char* wanted_file = "wanted";

ProcessResult git_in(const fs::path& folder, const Words& arguments) {
  // No branch holds what is fetched, so git must not tidy up.
  Words argv{"git", "-c", "gc.auto=0", "-c", "maintenance.auto=false"};
  append(argv, arguments);
  return run_process({.argv = argv, .folder = folder, .environment = {{"GIT_TERMINAL_PROMPT", "0"}}});
}

std::string answer_of(const fs::path& folder, const Words& arguments) {
  return std::string(trim(git_in(folder, arguments).output));
}

std::string url_of(const Submodule& parent, const std::string& setting) {
  std::string url = answer_of(parent.folder, {"config", "-f", parent.users_git_folder / "config", setting});
  if (url.empty()) url = answer_of(parent.folder, {"config", "-f", ".gitmodules", setting});
  std::string base = parent.url;
  for (; url.starts_with("../"); url.erase(0, 3)) base.erase(std::min(base.rfind('/'), base.size()));
  return base != parent.url || url.starts_with("./") ? base + "/" + url : url;
}

// That of a linked worktree's submodule, or of one that was cloned by hand, is found only from its files.
fs::path git_folder_of(const fs::path& usual, const fs::path& files) {
  if (is_folder(usual)) return usual;
  if (!is_file(files / ".git")) return files / ".git";
  const std::string link = read_file(files / ".git");
  return files / trim(std::string_view(link).substr(link.find(':') + 1));
}

void make_repository(const fs::path& git_folder, const Words& command, const std::vector<fs::path>& lenders) {
  for (const char* stale : {"index.lock", "config.lock", "HEAD.lock"}) fs::remove(git_folder / stale);
  output_of(command);
  std::string borrowed;
  for (const auto& lender : lenders) borrowed += is_folder(lender) ? lender.string() + "\n" : "";
  write_file(git_folder / "objects/info/alternates", borrowed);
}

// Path -> name. `source` are git's options that say which .gitmodules to read.
std::map<std::string, std::string> submodule_names(const fs::path& folder, Words source) {
  append(source, {"-z", "--get-regexp", R"(^submodule\..*\.path$)"});
  std::map<std::string, std::string> names;
  for (const auto& setting : split(git_in(folder, source).output, '\0')) {
    const size_t end = setting.find('\n');
    const std::string name = setting.substr(0, end - std::string_view(".path").size())
                                 .substr(std::string_view("submodule.").size());
    if (!has(fs::path(name), "..")) names[setting.substr(end + 1)] = name;
  }
  return names;
}

std::map<std::string, std::string> submodule_names(const Repository& repository, const std::string& tree) {
  const auto text = repository.read(tree, ".gitmodules");
  if (!text) return {};
  const ScratchFolder scratch(fs::temp_directory_path());
  write_file(scratch.path() / "modules", *text);
  return submodule_names(scratch.path(), {"config", "-f", "modules"});
}

}  // namespace

Words submodule_paths(const Repository& repository, const std::string& tree) {
  Words paths;
  for (const auto& [path, name] : submodule_names(repository, tree)) paths.push_back(path);
  return paths;
}

std::optional<Repository> users_submodule(const Repository& repository, const std::string& tree,
                                          const std::string& path) {
  const auto names = submodule_names(repository, tree);
  if (!names.contains(path)) return std::nullopt;
  const fs::path folder =
      git_folder_of(repository.common_folder() / "modules" / names.at(path), repository.root() / path);
  try {
    return is_folder(folder / "objects") ? std::optional(Repository(folder)) : std::nullopt;
  } catch (const UsageError&) {
    return std::nullopt;  // its files have been removed
  }
}

bool Submodules::fetch(const Submodule& submodule) {
  const std::string& commit = submodule.commit;
  const std::string& url = submodule.url;
  const fs::path& copy = submodule.own_copy;
  if (refusals_.contains(commit)) return false;
  make_repository(copy, {"git", "init", "-q", "--bare", copy},
                  {submodule.users_git_folder / "objects", objects_});
  // git's checkout succeeds even where it lacks a file, so this is asked first.
  const auto is_whole = [&] {
    return git_in(copy, {"--git-dir=.", "rev-list", "--quiet", "--objects", commit + "^{tree}"}).ok();
  };
  std::string complaint;
  bool has_it = is_whole();
  // A server may give only branches. A blobless copy has the commit, so only --refetch brings its files.
  for (const Words& fetch : {Words{"--", url, commit},
                             {"--", url, "+refs/heads/*:refs/remotes/origin/*"},
                             {"--refetch", "--", url, commit}}) {
    if (has_it) break;
    Words arguments{"--git-dir=.", "fetch", "-q"};
    append(arguments, fetch);
    const ProcessResult result = git_in(copy, arguments);
    if (complaint.empty()) complaint = result.errors.substr(0, result.errors.find('\n'));
    has_it = is_whole();
  }
  if (has_it) {
    write_if_changed(copy / wanted_file, "");
  } else {
    refusals_[commit] = complaint;
  }
  return has_it;
}

std::string Submodules::complaint_about(const Submodule& submodule) const {
  return fmt::format("the submodule {} lacks {}, and {} does not give it ({}). If it has moved, run: {}",
                     submodule.folder.filename().string(), short_id(submodule.commit), submodule.url,
                     refusals_.at(submodule.commit), submodule.remedy);
}

std::vector<Submodule> Submodules::check_out(const Submodule& submodule) {
  const fs::path& folder = submodule.folder;
  const bool is_wanted = submodule.is_at_hand || is_folder(submodule.users_git_folder / "objects") ||
                         is_file(submodule.own_copy / wanted_file);
  fs::create_directories(folder);
  if (!is_wanted || !fetch(submodule)) {
    for (const auto& of_another_revision : list_folder(folder)) remove_tree(of_another_revision);
    return {submodule};
  }
  make_repository(folder / ".git", {"git", "init", "-q", folder}, {submodule.own_copy / "objects"});
  output_of({"git", "checkout", "-q", "--force", "--detach", submodule.commit}, folder);
  if (!is_file(folder / ".gitmodules")) return {};
  const Repository inner(folder);
  return check_out_inside(submodule, inner.handle(), inner.commit(submodule.commit).tree);
}

std::vector<Submodule> Submodules::check_out_inside(const Submodule& parent, git_repository* repo,
                                                    const std::string& tree) {
  std::vector<Submodule> left_out;
  for (const auto& [path, name] : submodule_names(parent.folder, {"config", "-f", ".gitmodules"})) {
    const git::Entry entry = git::find_entry(repo, tree, path);
    if (entry.get() == nullptr || git_tree_entry_type(entry.get()) != GIT_OBJECT_COMMIT) continue;
    git::Commit commit;
    const std::string url_setting = "submodule." + name + ".url";
    const fs::path users_files = parent.users_files / path;
    const Submodule submodule{
        .name = name,
        .folder = parent.folder / path,
        .commit = git::hex_of(git_tree_entry_id(entry.get())),
        .url = url_of(parent, url_setting),
        .remedy =
            shell_join({"git", "config", "-f", parent.users_git_folder / "config", url_setting, "NEW-URL"}),
        .users_git_folder = git_folder_of(parent.users_git_folder / "modules" / name, users_files),
        .users_files = users_files,
        .is_at_hand = git_commit_lookup(commit.out(), repo, git_tree_entry_id(entry.get())) == 0,
        .own_copy = folder_ / Hasher().add(parent.own_copy.filename().string()).add(name).hex()};
    for (Submodule& one : check_out(submodule)) left_out.push_back(std::move(one));
  }
  return left_out;
}

std::vector<Submodule> Submodules::check_out(git_repository* workspace, const std::string& tree,
                                             const fs::path& source) {
  if (!is_file(source / ".gitmodules")) return {};
  const std::string url = git::setting_of(origin_.handle(), "remote.origin.url");
  return check_out_inside({.folder = source,
                           .url = url.empty() ? origin_.root().string() : url,
                           .users_git_folder = origin_.common_folder(),
                           .users_files = origin_.root()},
                          workspace, tree);
}

}  // namespace bisect
