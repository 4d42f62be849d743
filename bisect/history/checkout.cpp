#include "bisect/history/checkout.h"

#include <git2/sys/odb_backend.h>
#include <git2/sys/repository.h>

#include "bisect/base/error.h"
#include "bisect/base/interrupt.h"
#include "bisect/history/filters.h"
#include "bisect/history/libgit2.h"
#include "bisect/history/partial_clone.h"
#include "bisect/history/transplant.h"
#include "bisect/history/tree_diff.h"

namespace bisect {
namespace {

constexpr const char* lent_file = "lent";
constexpr const char* last_loan_file = "last-loan";

int note_written_file(git_checkout_notify_t /*why*/, const char* path, const git_diff_file* /*baseline*/,
                      const git_diff_file* /*target*/, const git_diff_file* /*workdir*/, void* written) {
  static_cast<Words*>(written)->emplace_back(path);
  return pending_interrupt();
}

Words files_named(const std::string& name, Words paths) {
  std::erase_if(paths, [&](const std::string& path) { return path != name && !path.ends_with("/" + name); });
  return paths;
}

void keep_objects_in(const fs::path& folder, git_repository* repo) {
  git::Handle<git_odb, git_odb_free> objects;
  git::check(git_odb_open(objects.out(), folder.c_str()), "open the objects");
  git::check(git_repository_set_odb(repo, objects.get()), "open the objects");
}

// Asked to write an object that exists, git gives its file a new time, even in a repository that it only
// borrows from. Without that function a backend is just asked whether it has the object.
void leave_object_times_alone(git_repository* repo) {
  git::Handle<git_odb, git_odb_free> objects;
  git::check(git_repository_odb(objects.out(), repo), "open the objects");
  for (size_t i = 0; i < git_odb_num_backends(objects.get()); ++i) {
    git_odb_backend* backend = nullptr;
    git::check(git_odb_get_backend(&backend, objects.get(), i), "open the objects");
    backend->freshen = nullptr;
  }
}

// The tree that the file names, or else the empty tree. The user's `git gc` may have dropped it.
std::string tree_named_in(const fs::path& file, git_repository* repo) {
  if (!is_file(file)) return empty_tree;
  std::string tree = read_file(file);
  git_oid id;
  git::Tree found;
  if (tree.size() != GIT_OID_HEXSZ || git_oid_fromstr(&id, tree.c_str()) != 0 ||
      git_tree_lookup(found.out(), repo, &id) != 0)
    return empty_tree;
  return tree;
}

}  // namespace

Checkout::Checkout(const Repository& origin, fs::path folder, const std::vector<fs::path>& lenders)
    : origin_(origin), folder_(std::move(folder)) {
  if (!is_file(folder_ / stamp_name)) remove_tree(source());
  make_writable(source() / ".git");
  for (const char* stale : {"config.lock", "HEAD.lock"})
    fs::remove(source() / ".git" / stale);  // of a run that was killed
  git::Repo created;
  git::check(git_repository_init(created.out(), source().c_str(), 0), "create the workspace");
  git::Config config;
  git::check(git_config_open_ondisk(config.out(), (source() / ".git/config").c_str()),
             "configure the workspace");
  git::check(git_config_set_bool(config.get(), "core.autocrlf", 0), "configure the workspace");
  git::check(git_config_set_bool(config.get(), "core.symlinks", 1), "configure the workspace");
  git::check(git_config_set_int32(config.get(), "gc.auto", 0), "configure the workspace");
  link_to(origin, lenders);

  git_repository* repo = nullptr;
  git::check(git_repository_open(&repo, source().c_str()), "open the workspace");
  repo_ = git::owning(repo);
  keep_objects_in(objects(), repo);
  if (origin.partial() != nullptr) origin.partial()->serve(repo);
  leave_object_times_alone(repo);
}

void Checkout::link_to(const Repository& origin, const std::vector<fs::path>& lenders) {
  const fs::path git_folder = source() / ".git";
  std::string borrowed;
  for (const auto& folders : {origin.object_folders(), lenders}) {
    for (const fs::path& folder : folders) borrowed += folder.string() + "\n";
  }
  write_file(objects() / "info/alternates", borrowed);
  fs::create_directories(objects() / "pack");
  write_file(git_folder / "objects/info/alternates", borrowed + objects().string() + "\n");
  // With these, `git describe` and `git log` work in a user's script.
  std::string tags;
  for (const auto& [name, id] : origin.tags()) tags += fmt::format("{} {}\n", id, name);
  write_file(git_folder / "packed-refs", tags);
  fs::remove(git_folder / "shallow");
  if (is_file(origin.common_folder() / "shallow")) fs::copy(origin.common_folder() / "shallow", git_folder);
}

std::string Checkout::without(const std::string& tree, const Words& folders) const {
  TreeEditor editor(handle(), tree);
  for (const auto& folder : folders) {
    const git::Entry entry = git::find_entry(handle(), tree, folder);
    if (entry.get() != nullptr && git_tree_entry_type(entry.get()) == GIT_OBJECT_TREE)
      editor.put(folder, std::nullopt);
  }
  return editor.write_tree();
}

void Checkout::clear(const Revision& next) {
  fs::remove(folder_ / stamp_name);
  for (const auto& path : list_folder(source())) {
    if (path.filename() != ".git") remove_tree(path);
  }
  // libgit2 also looks for attributes in the index and at HEAD, where they would be the last revision's.
  git::Handle<git_index, git_index_free> index;
  fs::remove(source() / ".git/index");
  git::check(git_repository_index(index.out(), handle()), "open the index");
  git::check(git_index_clear(index.get()), "empty the index");
  git::check(git_index_write(index.get()), "empty the index");
  write_file(source() / ".git/HEAD", next.id + "\n");
}

std::string Checkout::checked_out_tree() const { return tree_named_in(folder_ / stamp_name, handle()); }

// Returns the paths that it has written.
Words Checkout::write_files(const std::string& old_tree, const std::string& tree, const Words* only) {
  Words written;
  if (only != nullptr && only->empty()) return written;
  git_checkout_options options = GIT_CHECKOUT_OPTIONS_INIT;
  options.checkout_strategy = GIT_CHECKOUT_FORCE | GIT_CHECKOUT_DISABLE_PATHSPEC_MATCH;
  options.notify_flags = GIT_CHECKOUT_NOTIFY_UPDATED;
  options.notify_cb = note_written_file;
  options.notify_payload = &written;
  const git::Tree baseline = git::find_tree(handle(), git::oid_of(old_tree));
  options.baseline = baseline.get();
  Words paths = only == nullptr ? Words{} : *only;
  std::vector<char*> pointers;
  for (auto& path : paths) pointers.push_back(path.data());
  options.paths = {pointers.data(), pointers.size()};
  const git::Tree target = git::find_tree(handle(), git::oid_of(tree));
  git::check(git_attr_cache_flush(handle()), "read the attributes");
  const int status = git_checkout_tree(handle(), reinterpret_cast<const git_object*>(target.get()), &options);
  throw_if_interrupted();
  git::check(status, "check out a revision in " + source().string());
  return written;
}

bool Checkout::starts_anew_for(const std::string& tree) const {
  const std::string before = checked_out_tree();
  if (before == empty_tree || is_file(folder_ / lent_file)) return true;
  // These decide how files are checked out that have not changed themselves. They seldom change.
  const Words changed = changed_paths(handle(), before, tree);
  return !files_named(".gitattributes", changed).empty() || has(changed, ".gitmodules");
}

void Checkout::move_to(const Revision& revision, Submodules& submodules) {
  const bool is_new = starts_anew_for(revision.tree);
  // Only then can libgit2 be spared looking at every file.
  const bool is_exact = std::exchange(is_untouched_, false) && !is_new;
  fs::remove(source() / ".git/index.lock");  // left by a script that was stopped
  if (is_new) clear(revision);
  const std::string before = checked_out_tree();
  Words changed = changed_paths(handle(), before, revision.tree);
  const Words* only = is_exact ? &changed : nullptr;
  if (const PartialClone* clone = PartialClone::serving(handle()))
    clone->fetch_files(handle(), revision.tree, only);
  lacking_ = LackingFiles(handle(), revision, changed);
  const std::string& tree = lacking_.tree_without_them();
  if (!lacking_.empty()) changed = changed_paths(handle(), before, tree);

  if (!changed.empty()) fs::remove(folder_ / stamp_name);
  const Words attributes = files_named(".gitattributes", changed);
  write_files(before, tree, &attributes);
  const Words written = write_files(before, tree, only);
  write_file(source() / ".git/HEAD", revision.id + "\n");
  run_filters(origin_, source(), written, folder_ / shared_name / "lfs");
  left_out_ = submodules.check_out(handle(), tree, source());
  write_file(folder_ / stamp_name, tree);
  fs::remove(folder_ / lent_file);
  is_untouched_ = true;
}

bool Checkout::add(const Submodule& submodule, Submodules& submodules) {
  if (!submodules.fetch(submodule)) return false;
  std::erase_if(left_out_, [&](const Submodule& one) { return one.folder == submodule.folder; });
  for (Submodule& inner : submodules.check_out(submodule)) left_out_.push_back(std::move(inner));
  return true;
}

// A script may build into a folder of its own, and go by the times of files. That folder holds what the last
// loan made of another checkout, whose files may be newer than these.
void Checkout::renew_files_since_last_loan() const {
  const fs::path last_loan = folder_ / shared_name / last_loan_file;
  if (!is_file(last_loan)) return;
  const fs::file_time_type lent_at = fs::last_write_time(last_loan);
  const fs::path root = fs::canonical(source());
  const auto renew = [&](const fs::path& path) {
    if (is_file(path) && fs::last_write_time(path) <= lent_at && is_within(fs::canonical(path), root))
      fs::last_write_time(path, fs::file_time_type::clock::now());
  };
  for (const auto& name : changed_paths(handle(), tree_named_in(last_loan, handle()), checked_out_tree())) {
    renew(root / name);
    // A submodule, or a link to a folder, stands for all that is in it.
    walk_folder(root / name, [&](const fs::path& path, const struct stat& /*status*/) { renew(path); });
  }
}

void Checkout::lend(const std::function<void()>& work) {
  is_untouched_ = false;
  renew_files_since_last_loan();
  write_file(folder_ / shared_name / last_loan_file, checked_out_tree());
  const bool was_cut_short = is_file(folder_ / lent_file);
  write_file(folder_ / lent_file, "");
  work();
  make_writable(source() / ".git");
  if (!was_cut_short) fs::remove(folder_ / lent_file);
}

}  // namespace bisect
