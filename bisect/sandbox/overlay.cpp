// Linux with user namespaces: the whole machine read-only, with overlays where a test is likely to write.
//
// The mounts are made here and not by bubblewrap, because a cell's steps and bisect's own work between them
// must share one sandbox, and because bubblewrap has overlays only from 0.11 on.
#include "bisect/sandbox/back_end.h"

#ifdef __linux__
#include <fcntl.h>
#include <mntent.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <map>
#include <set>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/text.h"

namespace bisect {
namespace {

bool set_read_only(const fs::path& mount_point, bool is_read_only, unsigned flags = 0) {
  mount_attr change{};
  (is_read_only ? change.attr_set : change.attr_clr) = MOUNT_ATTR_RDONLY;
  return mount_setattr(AT_FDCWD, mount_point.c_str(), flags, &change, sizeof change) == 0;
}

// Root needs no user namespace, and without one it can still write to files of every owner.
bool enter_namespace() {
  const auto tell = [](const char* file, const std::string& text) {
    return static_cast<bool>(std::ofstream(fs::path("/proc/self") / file) << text << std::flush);
  };
  const std::string user = fmt::format("{0} {0} 1", geteuid());
  const std::string group = fmt::format("{0} {0} 1", getegid());
  const bool is_inside =
      unshare(CLONE_NEWNS) == 0 || (unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && tell("setgroups", "deny") &&
                                    tell("uid_map", user) && tell("gid_map", group));
  // Nothing that is mounted here may show outside, but what an automounter mounts there must show here.
  return is_inside && mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0;
}

bool has_namespaces() {
  const pid_t child = fork();
  if (child == 0) _exit(enter_namespace() && set_read_only("/", true, AT_RECURSIVE) ? 0 : 1);
  int status = 1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

// An open file, by whose path under /proc the original can be reached after something is mounted over it.
// That path also needs no escaping in a mount option.
class Held {
 public:
  explicit Held(const fs::path& path) : file_(open(path.c_str(), O_PATH | O_CLOEXEC)) {}
  [[nodiscard]] fs::path path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

  [[nodiscard]] bool bind_at(const fs::path& place) const {
    return mount(path().c_str(), place.c_str(), nullptr, MS_BIND | MS_REC, nullptr) == 0;
  }

 private:
  Descriptor file_;
};

std::set<fs::path> mount_points() {
  std::set<fs::path> points;
  const std::unique_ptr<FILE, int (*)(FILE*)> table(setmntent("/proc/self/mounts", "re"), endmntent);
  while (const mntent* entry = table ? getmntent(table.get()) : nullptr) points.insert(entry->mnt_dir);
  return points;
}

// An overlay would cut a test off from the servers behind these, such as a display or a GPU's daemon.
std::set<fs::path> named_sockets() {
  std::set<fs::path> sockets;
  std::ifstream table("/proc/net/unix");
  for (std::string line; std::getline(table, line);) {
    if (const size_t name = line.find(" /"); name != std::string::npos) sockets.insert(line.substr(name + 1));
  }
  return sockets;
}

// In a user namespace, an overlay cannot change what has another owner or group than the user's own. This
// finds such folders among these and their parents. The value is true for one that the user can write to, as
// a team's.
std::map<fs::path, bool> foreign_folders(const std::vector<fs::path>& folders) {
  std::map<fs::path, bool> foreign;
  if (geteuid() == 0) return foreign;
  for (fs::path folder : folders) {
    for (struct stat status{}; folder.has_relative_path(); folder = folder.parent_path()) {
      if (stat(folder.c_str(), &status) == 0 && (status.st_uid != geteuid() || status.st_gid != getegid()))
        foreign[folder] = (status.st_mode & S_ISVTX) == 0 && access(folder.c_str(), W_OK) == 0;
    }
  }
  return foreign;
}

[[noreturn]] void fail_to_mount(const fs::path& folder) {
  throw MachineError("the sandbox cannot mount {}: {}", folder.string(), std::strerror(errno));
}

class Overlays {
 public:
  Overlays(const Walls& walls, std::map<fs::path, bool> foreign)
      : walls_(walls), foreign_(std::move(foreign)), changes_(walls.changes) {}

  // Returns the places that can be written to.
  std::vector<fs::path> mount_all() {
    // A map of paths lists a folder before what it holds.
    std::map<fs::path, Held> thrown_away;
    std::map<fs::path, Held> kept;
    std::map<fs::path, Held> sockets;
    for (const auto& folder : walls_.thrown_away) thrown_away.emplace(folder, folder);
    for (const auto& folder : walls_.kept) kept.emplace(folder, folder);
    for (const auto& socket : named_sockets()) {
      std::error_code gone;
      if (lies_in(socket, walls_.thrown_away) && fs::is_socket(socket, gone)) sockets.emplace(socket, socket);
    }
    for (const auto& [folder, real] : thrown_away) {
      if (!lies_in(folder, walls_.kept) && !is_overlaid(folder)) cover(folder, real);
    }
    for (const auto& [socket, real] : sockets) static_cast<void>(real.bind_at(socket));
    for (const auto& [folder, real] : kept) {
      if (!real.bind_at(folder)) fail_to_mount(folder);
      writable_.push_back(folder);
    }
    if (!set_read_only("/", true, AT_RECURSIVE)) fail_to_mount("/");
    // A process names its own threads there, which CUDA insists on.
    writable_.emplace_back("/proc");
    for (const auto& folder : writable_) set_read_only(folder, false);
    for (const auto& folder : walls_.kept) set_read_only(folder, false, AT_RECURSIVE);
    return writable_;
  }

  [[nodiscard]] bool can_be_worked_in(const fs::path& folder) const {
    const bool is_a_teams = foreign_.contains(folder) && foreign_.at(folder);
    return lies_in(folder, walls_.kept) || (is_overlaid(folder) && !is_a_teams);
  }

 private:
  // One overlay for nested folders keeps renames and hard links between them working.
  [[nodiscard]] bool is_overlaid(fs::path folder) const {
    for (; !overlaid_.contains(folder); folder = folder.parent_path()) {
      if (!folder.has_relative_path() || foreign_.contains(folder) || mount_points_.contains(folder))
        return false;
    }
    return true;
  }

  void cover(const fs::path& folder, const Held& real) {
    const auto next = mount_points_.upper_bound(folder);
    if (next == mount_points_.end() || !is_within(*next, folder)) {
      overlay(folder, real);
    } else if (folder.has_relative_path()) {
      rebuild(folder, real);
    }
  }

  // If the kernel refuses, as it does when the changes would lie on NFS, the folder stays read-only.
  void overlay(const fs::path& folder, const Held& real) {
    const fs::path changed = changes_.path() / Hasher().add(folder.string()).hex();
    const fs::path spare = fs::path(changed) += ".work";
    // The top of an overlay takes its mode from the upper folder.
    if (fs::create_directory(changed)) {
      fs::permissions(changed, fs::status(real.path()).permissions() | fs::perms::owner_all);
      fs::last_write_time(changed, fs::last_write_time(real.path()));
    }
    remove_tree(spare);
    fs::create_directory(spare);
    const Held upper(changed);
    const Held work(spare);
    // Without `volatile`, each run would end by waiting for the whole disk to be synced.
    const std::string options =
        fmt::format("lowerdir={},upperdir={},workdir={},userxattr,volatile", real.path().string(),
                    upper.path().string(), work.path().string());
    if (mount("overlay", folder.c_str(), "overlay", 0, options.c_str()) != 0) return;
    overlaid_.insert(folder);
    writable_.push_back(folder);
  }

  // No overlay can lie over other mounts. Such a folder takes new files, and what it holds is read-only.
  void rebuild(const fs::path& folder, const Held& real) {
    const std::vector<fs::path> entries = list_folder(real.path());
    if (mount("tmpfs", folder.c_str(), "tmpfs", 0, nullptr) != 0) return;
    writable_.push_back(folder);
    for (const auto& entry : entries) {
      const fs::path place = folder / entry.filename();
      std::error_code gone;
      if (fs::is_symlink(entry, gone)) {
        fs::copy_symlink(entry, place, gone);
        continue;
      }
      if (is_folder(entry)) {
        fs::create_directory(place);
      } else {
        Descriptor::open(place, O_WRONLY | O_CREAT);
      }
      static_cast<void>(Held(entry).bind_at(place));
    }
  }

  const Walls& walls_;
  std::map<fs::path, bool> foreign_;
  Held changes_;
  std::set<fs::path> mount_points_ = mount_points();
  std::set<fs::path> overlaid_;
  std::vector<fs::path> writable_;
};

bool confine_by_overlays(const Walls& walls) {
  auto foreign = foreign_folders(walls.thrown_away);
  if (!enter_namespace()) fail_to_mount("/");
  Overlays overlays(walls, std::move(foreign));
  const std::vector<fs::path> writable = overlays.mount_all();
  // A read-only mount does not cover a disk's device, or what an automounter brings later.
  if (const BackEnd second = landlock_back_end(); second.is_available()) second.confine({.kept = writable});
  return walls.folder.empty() || overlays.can_be_worked_in(walls.folder);
}

}  // namespace

BackEnd overlay_back_end() {
  return {"overlay", "overlays on the current, home and temporary folders, and the rest read-only",
          "Read-only file system|Value too large for defined data type|Invalid cross-device link",
          has_namespaces, confine_by_overlays};
}

}  // namespace bisect
#endif
