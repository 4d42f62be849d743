#include "bisect/history/workspace.h"

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/interrupt.h"
#include "bisect/history/libgit2.h"
#include "bisect/history/partial_clone.h"
#include "bisect/history/submodules.h"
#include "bisect/history/tree_diff.h"

namespace bisect {
namespace {

// The state file is "<tree>" after a checkout and "<tree> edited" once other programs may have changed
// the files. It is absent during a checkout, so one that was killed is noticed.
constexpr std::string_view edited_mark = " edited";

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
  if (!is_file(state_file())) fs::remove_all(source() / ".git");
  for (const char* stale : {"config.lock", "HEAD.lock"})
    fs::remove(source() / ".git" / stale);  // of a run that was killed
  git::Repo created;
  git::check(git_repository_init(created.out(), source().c_str(), 0), "create the workspace");
  git::Config config;
  git::check(git_config_open_ondisk(config.out(), (source() / ".git/config").c_str()),
             "configure the workspace");
  git::check(git_config_set_bool(config.get(), "core.autocrlf", 0), "configure the workspace");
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

void Workspace::check_out(const Revision& revision) {
  const std::string state = is_file(state_file()) ? read_file(state_file()) : "";
  const std::string previous = state.substr(0, GIT_OID_HEXSZ);
  git_checkout_options options = GIT_CHECKOUT_OPTIONS_INIT;
  options.checkout_strategy = GIT_CHECKOUT_FORCE;
  options.notify_flags = GIT_CHECKOUT_NOTIFY_UPDATED;
  options.notify_cb = stop_if_interrupted;

  git::Tree baseline;
  Words paths;
  std::vector<char*> path_pointers;
  const git_oid previous_id = previous.empty() ? git_oid{} : git::oid_of(previous);
  // The user's `git gc` may have dropped the tree that was checked out last.
  const bool known = !previous.empty() && git_tree_lookup(baseline.out(), repo_.get(), &previous_id) == 0;
  const bool exact = known && !state.ends_with(edited_mark);
  options.baseline = baseline.get();
  if (!known) options.checkout_strategy |= GIT_CHECKOUT_REMOVE_UNTRACKED | GIT_CHECKOUT_REMOVE_IGNORED;
  if (exact) {
    // Without the list libgit2 would stat every file.
    paths = changed_paths(repo_.get(), previous, revision.tree);
    for (auto& path : paths) path_pointers.push_back(path.data());
    options.paths = {path_pointers.data(), path_pointers.size()};
    options.checkout_strategy |= GIT_CHECKOUT_DISABLE_PATHSPEC_MATCH;
  }

  if (!exact || !paths.empty()) {
    if (const PartialClone* clone = PartialClone::serving(handle()))
      clone->fetch_files(handle(), revision.tree, exact ? &paths : nullptr);
    fs::remove(state_file());
    fs::remove(source() / ".git/index.lock");  // left by a script that was stopped
    const git::Tree target = git::find_tree(repo_.get(), git::oid_of(revision.tree));
    const int status =
        git_checkout_tree(repo_.get(), reinterpret_cast<const git_object*>(target.get()), &options);
    throw_if_interrupted();
    git::check(status, "check out " + short_id(revision.id));
  }
  check_out_submodules(origin_, handle(), revision.tree, source());
  write_file(source() / ".git/HEAD", revision.id + "\n");
  write_file(state_file(), revision.tree);
}

void Workspace::expect_edits() {
  write_file(state_file(), read_file(state_file()).substr(0, GIT_OID_HEXSZ).append(edited_mark));
}

}  // namespace bisect
