#include "builders/common/surroundings.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/base/text.h"

namespace bisect {
namespace {

// Compilers look for thousands of headers in folders that do not exist, and one entry stands for them all.
std::string first_missing_part(fs::path path) {
  std::error_code unreadable;
  while (path.has_relative_path() && !fs::exists(path.parent_path(), unreadable)) path = path.parent_path();
  return path;
}

// A package's files keep their old modification times when it is installed, so the time of change counts.
std::string state_at(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return "absent";
  if (!S_ISREG(status.st_mode) && !path.ends_with('/')) return "there";
  return fmt::format("{} {} {}", status.st_ino, status.st_size, change_time(path));
}

}  // namespace

std::string describe_variables() {
  static const RE2 incidental(
      R"(^(_|(OLD)?PWD|SHLVL|TMPDIR|(COLOR)?TERM(_\w+)?|LINES|COLUMNS|(WAYLAND_)?DISPLAY|WINDOW(ID)?|STY|GPG_TTY|)"
      R"((SSH|TMUX|XDG_SESSION|DBUS|VSCODE|KITTY|ITERM|GNOME_TERMINAL|KONSOLE|WT)(_\w+)?|BISECT_STORE_SIZE)=)",
      RE2::Latin1);
  Words settings = all_variables();
  std::erase_if(settings, [](const std::string& setting) { return RE2::PartialMatch(setting, incidental); });
  std::sort(settings.begin(), settings.end());
  return Hasher().add_all(settings).hex();
}

std::set<std::string> paths_outside(const std::set<std::string>& paths, std::vector<fs::path> own) {
  own.insert(own.end(), {"/proc", "/sys", "/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr"});
  const auto is_outside = [&](const std::string& path) {
    // Devices and sockets come and go, but people also keep libraries in /dev/shm and /run/media.
    if ((path.starts_with("/dev/") || path.starts_with("/run/")) && !is_file(path)) return false;
    return std::none_of(own.begin(), own.end(), [&](const fs::path& folder) {
      return (path + "/").starts_with(folder.string() + "/");
    });
  };
  std::set<std::string> outside;
  for (const auto& path : paths) {
    std::error_code absent;
    if (is_outside(fs::path(path).lexically_normal())) {
      if (is_outside(fs::weakly_canonical(path, absent))) outside.insert(first_missing_part(path));
    } else if (is_file(path) && !path.starts_with("/proc/") && !path.starts_with("/dev/")) {
      // A link in the checkout may lead outside.
      if (const fs::path target = fs::canonical(path, absent); !absent && is_outside(target))
        outside.insert(target);
    }
  }
  return outside;
}

bool changed_since(const std::set<std::string>& paths, const fs::path& stamp) {
  const auto start = change_time(stamp);
  return std::any_of(paths.begin(), paths.end(), [&](const std::string& path) {
    return (is_file(path) || path.ends_with('/')) && change_time(path) > start;
  });
}

std::string describe_surroundings(const std::set<std::string>& paths) {
  Hasher hasher;
  std::string list;
  for (const auto& path : paths) {
    hasher.add(state_at(path));
    list += '\0' + path;
  }
  return hasher.add(describe_variables()).hex() + list;
}

bool surroundings_hold(const std::string& record) {
  const Words parts = split(record, '\0');
  return !parts.empty() && describe_surroundings({parts.begin() + 1, parts.end()}) == record;
}

}  // namespace bisect
