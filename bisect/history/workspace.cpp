#include "bisect/history/workspace.h"

#include <thread>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/interrupt.h"
#include "bisect/history/libgit2.h"
#include "bisect/history/partial_clone.h"
#include "bisect/history/stale_files.h"
#include "bisect/history/submodules.h"
#include "bisect/history/tree_diff.h"

namespace bisect {
namespace {

// It holds the tree, and is absent during a move, so that one which was killed is noticed.
constexpr const char* state_file = "checked-out";
constexpr const char* lent_file = "lent";
constexpr const char* tie_file = ".tied-to-checkout";

// An LLVM build folder takes gigabytes, and ccache can refill one.
constexpr size_t build_areas_kept = 6;

constexpr std::chrono::seconds longest_wait{3};

// By the clock that dates the folder's files, which on a network disk is not this machine's.
fs::file_time_type time_in(const fs::path& folder) {
  write_file(folder / "now", "");
  return fs::last_write_time(folder / "now");
}

int stop_if_interrupted(git_checkout_notify_t /*why*/, const char* /*path*/,
                        const git_diff_file* /*baseline*/, const git_diff_file* /*target*/,
                        const git_diff_file* /*workdir*/, void* /*payload*/) {
  return pending_interrupt();
}

}  // namespace

Workspace::Workspace(const Repository& origin, const fs::path& parent) : origin_(origin) {
  const std::string name = Hasher().add(origin.common_folder().string()).hex().substr(0, 12);
  for (int slot = 0; !lock_; ++slot) {
    folder_ = parent / fmt::format("{}-{}", name, slot);
    lock_ = FileLock::try_take(folder_ / "lock");
  }
  if (!is_file(folder_ / state_file)) remove_tree(source());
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
  link_to(origin);

  git_repository* repo = nullptr;
  git::check(git_repository_open(&repo, source().c_str()), "open the workspace");
  repo_ = git::owning(repo);
  if (origin.partial() != nullptr) origin.partial()->serve(repo);
}

void Workspace::link_to(const Repository& origin) {
  const fs::path git_folder = source() / ".git";
  write_file(git_folder / "objects/info/alternates",
             (origin.common_folder() / "objects").string() + "\n" +
                 (origin.partial() == nullptr ? "" : origin.partial()->objects().string() + "\n"));
  // With these, `git describe` and `git log` work in a user's script.
  std::string tags;
  for (const auto& [name, id] : origin.tags()) tags += fmt::format("{} {}\n", id, name);
  write_file(git_folder / "packed-refs", tags);
  fs::remove(git_folder / "shallow");
  if (is_file(origin.common_folder() / "shallow")) fs::copy(origin.common_folder() / "shallow", git_folder);
}

// The lock file stays, so that two runs cannot come to hold different ones.
void Workspace::drop_idle(const fs::path& parent) {
  for (const auto& folder : list_folder(parent)) {
    const auto idle = FileLock::try_take(folder / "lock");
    for (const char* part : {state_file, "builds", "source"}) {
      if (idle) remove_tree(folder / part);
    }
  }
}

fs::path Workspace::build_area(const fs::path& source, const std::string& builder_key) {
  fs::path area = source.parent_path() / "builds" / builder_key.substr(0, 12);
  fs::create_directories(area);
  fs::last_write_time(area, fs::file_time_type::clock::now());
  return area;
}

void Workspace::tie_to_checkout(const fs::path& area) { write_file(area / tie_file, ""); }

void Workspace::drop_old_build_areas() const {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
  for (const auto& area : list_folder(builds())) newest_first.emplace(fs::last_write_time(area), area);
  size_t kept = 0;
  for (const auto& [time, area] : newest_first) {
    if (++kept >= build_areas_kept) remove_tree(area);
  }
}

bool Workspace::clock_has_stepped_back() const {
  return is_file(folder_ / state_file) && fs::last_write_time(folder_ / state_file) > time_in(folder_);
}

// Build tools rebuild only for an input that is strictly newer, and some file systems count in whole seconds.
bool Workspace::wait_until_later_than(const fs::path& files) const {
  auto newest = fs::file_time_type::min();
  walk_folder(files, [&](const fs::path& path, const struct stat& status) {
    std::error_code gone;
    if (S_ISREG(status.st_mode)) newest = std::max(newest, fs::last_write_time(path, gone));
  });
  for (auto now = time_in(folder_); now <= newest; now = time_in(folder_)) {
    if (newest - now > longest_wait) return false;
    throw_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

// After the clock has stepped back, build tools would take old outputs for newer than what is written next.
// But files from the future that are back after the workspace was emptied are dated so by the project.
bool Workspace::is_misdated(const fs::path& files) const {
  const bool was_so_before = fs::remove(folder_ / "misdated");
  const bool is_so = !wait_until_later_than(files);
  if (is_so) write_file(folder_ / "misdated", "");
  return clock_has_stepped_back() || (is_so && !was_so_before);
}

// The objects stay, because altered trees are among them.
void Workspace::clear() {
  fs::remove(folder_ / state_file);
  for (const auto& path : list_folder(source())) {
    if (path.filename() != ".git") remove_tree(path);
  }
}

// The empty tree if it is not known. The user's `git gc` may have dropped it.
std::string Workspace::checked_out_tree() const {
  const std::string tree = is_file(folder_ / state_file) ? read_file(folder_ / state_file) : "";
  git_oid id;
  git::Tree found;
  const bool is_known = tree.size() == GIT_OID_HEXSZ && git_oid_fromstr(&id, tree.c_str()) == 0 &&
                        git_tree_lookup(found.out(), handle(), &id) == 0;
  return is_known ? tree : empty_tree;
}

void Workspace::write_files(const std::string& old_tree, const std::string& tree, const Words* only,
                            bool cleans) {
  if (only != nullptr && only->empty()) return;
  git_checkout_options options = GIT_CHECKOUT_OPTIONS_INIT;
  options.checkout_strategy = GIT_CHECKOUT_FORCE | GIT_CHECKOUT_DISABLE_PATHSPEC_MATCH;
  if (cleans) options.checkout_strategy |= GIT_CHECKOUT_REMOVE_UNTRACKED | GIT_CHECKOUT_REMOVE_IGNORED;
  options.notify_flags = GIT_CHECKOUT_NOTIFY_UPDATED;
  options.notify_cb = stop_if_interrupted;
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
}

void Workspace::check_out(const Revision& revision) {
  // Only then can libgit2 be spared looking at every file.
  const bool is_exact = std::exchange(is_untouched_, false);
  const bool was_cut_short = is_file(folder_ / lent_file);
  if (!is_exact) make_writable(source());
  const bool is_void = is_misdated(is_exact ? builds() : folder_);
  if (is_void) remove_tree(builds());
  if (is_void || checked_out_tree() == empty_tree) clear();
  const std::string before = checked_out_tree();
  const bool is_first = before == empty_tree;
  const Words changed = changed_paths(handle(), before, revision.tree);
  const Words attributes = attribute_files(changed);
  const Words* only = is_exact && !is_first ? &changed : nullptr;
  if (const PartialClone* clone = PartialClone::serving(handle()))
    clone->fetch_files(handle(), revision.tree, only);

  for (const auto& area : list_folder(builds())) {
    if ((is_first || was_cut_short) && is_file(area / tie_file)) remove_tree(area);
  }
  if (!changed.empty()) fs::remove(folder_ / state_file);
  fs::remove(source() / ".git/index.lock");  // left by a script that was stopped
  if (is_first) {
    fs::remove(source() / ".git/index");
    write_files(before, revision.tree, &attributes, false);
  }
  remove_former_submodules(handle(), before, revision.tree, changed);
  write_files(before, revision.tree, only, was_cut_short);
  if (!is_first) follow_attributes(handle(), revision.tree, attributes);
  check_out_submodules(origin_, handle(), revision.tree, source(), was_cut_short);
  if (!freshen_link_targets(source(), changed)) remove_tree(builds());
  write_file(source() / ".git/HEAD", revision.id + "\n");
  write_file(folder_ / state_file, revision.tree);
  fs::remove(folder_ / lent_file);
  is_untouched_ = true;
}

void Workspace::lend(const std::function<void()>& work) {
  is_untouched_ = false;
  const bool was_cut_short = is_file(folder_ / lent_file);
  write_file(folder_ / lent_file, "");
  work();
  make_writable(source() / ".git");
  if (!was_cut_short) fs::remove(folder_ / lent_file);
}

}  // namespace bisect
