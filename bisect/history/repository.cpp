#include "bisect/history/repository.h"

#include <re2/re2.h>

#include <unordered_map>

#include "bisect/base/error.h"
#include "bisect/base/interrupt.h"
#include "bisect/history/grafts.h"
#include "bisect/history/libgit2.h"
#include "bisect/history/partial_clone.h"

namespace bisect {

void forget_enclosing_repository() {
  for (const char* name :
       {"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_PREFIX",
        "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
        "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_CONFIG"})
    unsetenv(name);
}

Repository::Repository(const fs::path& folder) {
  git::start();
  git_repository* repo = nullptr;
  if (!is_folder(folder))
    throw UsageError("there is no folder {}. Name the repository with --repo.", folder.string());
  const int status = git_repository_open_ext(&repo, folder.c_str(), 0, nullptr);
  if (status == GIT_ENOTFOUND) {
    throw UsageError("{} is not in a git repository. Name one with --repo, or use --releases.",
                     folder.string());
  }
  const std::string reason = status < 0 ? git::last_error() : "";
  if (contains(reason, "objectformat")) {
    throw UsageError(
        "{0} uses SHA-256, which libgit2 cannot read. Make a SHA-1 copy: git init --object-format=sha1 COPY "
        "&& "
        "git -C {0} fast-export --all | git -C COPY fast-import",
        shell_quote(folder.string()));
  }
  if (contains(reason, "refstorage")) {
    throw UsageError(
        "{0} keeps its references in a reftable, which libgit2 cannot read. Run: git -C {0} refs migrate "
        "--ref-format=files",
        shell_quote(folder.string()));
  }
  if (status < 0) throw UsageError("cannot open the repository at {}: {}", folder.string(), reason);
  repo_ = git::owning(repo);
  apply_grafts(repo);
  partial_ = PartialClone::attach(repo);
}

fs::path Repository::root() const {
  const char* working_tree = git_repository_workdir(handle());
  // libgit2 gives a working tree to a bare repository whose configuration does not say that it is one.
  const bool leads_here = working_tree != nullptr && fs::exists(fs::path(working_tree) / ".git");
  return fs::canonical(leads_here ? working_tree : git_repository_path(handle()));
}

fs::path Repository::common_folder() const { return fs::canonical(git_repository_commondir(handle())); }

std::string Repository::web_address() const {
  static const RE2 address(
      R"((?:(?:https?|ssh|git)://(?:[^/]*@)?([\w.-]+)(?::\d+)?/|\w+@([\w.-]+):)([\w./-]+?)(?:\.git)?/?)");
  for (const char* name : {"upstream", "origin"}) {
    std::string host;
    std::string ssh_host;
    std::string path;
    if (RE2::FullMatch(git::setting_of(handle(), fmt::format("remote.{}.url", name)), address, &host,
                       &ssh_host, &path))
      return fmt::format("https://{}{}/{}", host, ssh_host, path);
  }
  return "";
}

Words Repository::remotes() const {
  git::Config config;
  git::check(git_repository_config_snapshot(config.out(), handle()), "read the configuration");
  Words addresses;
  const auto visit = [](const git_config_entry* entry, void* found) {
    if (entry->value != nullptr) static_cast<Words*>(found)->emplace_back(entry->value);
    return 0;
  };
  git::check(git_config_foreach_match(config.get(), R"(^remote\..*\.url$)", visit, &addresses),
             "read the configuration");
  return addresses;
}

std::vector<fs::path> Repository::object_folders() const {
  std::vector<fs::path> folders{common_folder() / "objects"};
  if (partial_ != nullptr) folders.push_back(partial_->objects());
  return folders;
}

std::optional<std::string> Repository::rev_parse(const std::string& spec) const {
  git::Object named;
  const int status = git_revparse_single(named.out(), handle(), spec.c_str());
  if (status == GIT_EAMBIGUOUS && spec.size() >= GIT_OID_MINPREFIXLEN) {
    throw UsageError("'{}' is the start of several hashes. Give more digits.", spec);
  }
  git::Object commit;
  if (status < 0 || git_object_peel(commit.out(), named.get(), GIT_OBJECT_COMMIT) < 0) return std::nullopt;
  return git::hex_of(git_object_id(commit.get()));
}

Revision Repository::commit(const std::string& id) const {
  const git::Commit commit = git::find_commit(handle(), git::oid_of(id));
  const git_signature* author = git_commit_author(commit.get());
  const char* subject = git_commit_summary(commit.get());
  Revision revision{.id = id,
                    .tree = git::hex_of(git_commit_tree_id(commit.get())),
                    .subject = subject == nullptr ? "" : subject,
                    .message = git_commit_message(commit.get()),
                    .author = author->name,
                    .email = author->email,
                    .time = git_commit_time(commit.get())};
  for (unsigned i = 0; i < git_commit_parentcount(commit.get()); ++i) {
    revision.parents.push_back(git::hex_of(git_commit_parent_id(commit.get(), i)));
  }
  return revision;
}

Words Repository::references() const {
  git_strarray list{};
  git::check(git_reference_list(&list, handle()), "list the references");
  Words names(list.strings, list.strings + list.count);
  git_strarray_dispose(&list);
  return names;
}

std::map<std::string, std::string> Repository::tags() const {
  std::map<std::string, std::string> tags;
  for (const auto& name : references()) {
    git_oid id;
    if (name.starts_with("refs/tags/") && git_reference_name_to_id(&id, handle(), name.c_str()) == 0) {
      tags[name] = git::hex_of(&id);
    }
  }
  return tags;
}

std::optional<std::string> Repository::merge_base(const std::string& a, const std::string& b) const {
  const git_oid first = git::oid_of(a);
  const git_oid second = git::oid_of(b);
  git_oid base;
  const int status = git_merge_base(&base, handle(), &first, &second);
  if (status == GIT_ENOTFOUND && is_shallow())
    throw UsageError("this is a shallow clone, and the range reaches its boundary. Run: {}",
                     git_command("fetch --unshallow"));
  if (status == GIT_ENOTFOUND) return std::nullopt;
  git::check(status, "find the merge base");
  return git::hex_of(&base);
}

std::vector<Revision> Repository::line_between(const std::string& ancestor,
                                               const std::string& descendant) const {
  const git_oid low = git::oid_of(ancestor);
  const git_oid high = git::oid_of(descendant);
  git::Walk walk;
  git::check(git_revwalk_new(walk.out(), handle()), "walk the history");
  git_revwalk_sorting(walk.get(), GIT_SORT_TOPOLOGICAL | GIT_SORT_REVERSE);
  git::check(git_revwalk_push(walk.get(), &high), "walk the history");
  git::check(git_revwalk_hide(walk.get(), &low), "walk the history");

  // Parents come first, so a commit descends from the ancestor if one of its parents is already here.
  std::unordered_map<std::string, Revision> descendants{{ancestor, commit(ancestor)}};
  const auto is_descendant = [&](const std::string& id) { return descendants.contains(id); };
  git_oid id;
  int status = 0;
  while ((status = git_revwalk_next(&id, walk.get())) == 0) {
    throw_if_interrupted();
    Revision revision = commit(git::hex_of(&id));
    if (std::any_of(revision.parents.begin(), revision.parents.end(), is_descendant)) {
      descendants.emplace(git::hex_of(&id), std::move(revision));
    }
  }
  if (status != GIT_ITEROVER) git::check(status, "walk the history");

  std::vector<Revision> line{descendants.at(descendant)};
  while (line.back().id != ancestor) {
    const auto& parents = line.back().parents;
    const std::string parent = *std::find_if(parents.begin(), parents.end(), is_descendant);
    line.push_back(std::move(descendants.at(parent)));
  }
  std::reverse(line.begin(), line.end());
  return line;
}

std::vector<Revision> Repository::ancestors(const std::string& id, size_t count) const {
  std::vector<Revision> found;
  for (Words parents = commit(id).parents; found.size() < count && !parents.empty();) {
    throw_if_interrupted();
    parents = found.emplace_back(commit(parents[0])).parents;
  }
  return found;
}

bool Repository::has_path(const std::string& tree, const std::string& path) const {
  return git::find_entry(handle(), tree, path).get() != nullptr;
}

std::optional<std::string> Repository::read(const std::string& tree, const std::string& path) const {
  return git::read_blob(handle(), tree, path);
}

Words Repository::list(const std::string& tree, const std::string& folder) const {
  const git::Entry entry = folder.empty() ? git::Entry() : git::find_entry(handle(), tree, folder);
  if (!folder.empty() && (entry.get() == nullptr || git_tree_entry_type(entry.get()) != GIT_OBJECT_TREE))
    return {};
  const git::Tree found =
      git::find_tree(handle(), folder.empty() ? git::oid_of(tree) : *git_tree_entry_id(entry.get()));
  Words names;
  for (size_t i = 0; i < git_tree_entrycount(found.get()); ++i) {
    names.emplace_back(git_tree_entry_name(git_tree_entry_byindex(found.get(), i)));
  }
  return names;
}

std::string blob_id_of(std::string_view content) {
  git::start();
  git_oid id;
  git::check(git_odb_hash(&id, content.data(), content.size(), GIT_OBJECT_BLOB), "hash a text");
  return git::hex_of(&id);
}

}  // namespace bisect
