// Linux without user namespaces, as in most containers: Landlock refuses writes outside the kept folders.
#include "bisect/sandbox/back_end.h"

#ifdef __linux__
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "bisect/base/error.h"

namespace bisect {
namespace {

// The headers of older systems lack these two.
constexpr std::uint64_t right_to_move = 1 << 13;
constexpr std::uint64_t right_to_truncate = 1 << 14;

long landlock_version() {
  return syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

// The first version forbids moving a file to another folder, wherever that is.
bool has_landlock() { return landlock_version() >= 2; }

bool confine_by_landlock(const Walls& walls) {
  std::uint64_t to_change = LANDLOCK_ACCESS_FS_WRITE_FILE;
  if (landlock_version() >= 3) to_change |= right_to_truncate;
  const std::uint64_t to_write = to_change | right_to_move | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                                 LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_CHAR |
                                 LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |
                                 LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO |
                                 LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SYM;
  const landlock_ruleset_attr handled{.handled_access_fs = to_write};
  const Descriptor rules(static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  const auto allow = [&](const fs::path& path, std::uint64_t rights) {
    const Descriptor place(open(path.c_str(), O_PATH | O_CLOEXEC));
    const landlock_path_beneath_attr rule{.allowed_access = rights, .parent_fd = place.get()};
    syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
  };
  for (const auto& folder : walls.kept) allow(folder, to_write);
  allow("/proc", to_change);
  // Terminals and GPUs, but neither disks nor the files of shared memory.
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator("/dev", unreadable)) {
    if (entry.is_symlink(unreadable) || entry.path() == "/dev/shm") continue;
    if (entry.is_character_file(unreadable) || entry.is_directory(unreadable)) allow(entry, to_change);
  }
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || syscall(SYS_landlock_restrict_self, rules.get(), 0) != 0)
    throw MachineError("the sandbox cannot use Landlock: {}", std::strerror(errno));
  return false;
}

}  // namespace

BackEnd landlock_back_end() {
  return {.name = "landlock",
          .description = "a copy of the current folder, with Landlock refusing writes elsewhere",
          .refusal = "Read-only file system|Permission denied",
          .is_available = has_landlock,
          .confine = confine_by_landlock,
          .misses_attributes = true};
}

}  // namespace bisect
#endif
