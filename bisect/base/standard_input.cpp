#include "bisect/base/standard_input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>

namespace bisect {
namespace {

fs::path path_of_standard_input() {
#ifdef F_GETPATH
  std::array<char, PATH_MAX> path{};
  return fcntl(STDIN_FILENO, F_GETPATH, path.data()) == 0 ? path.data() : "";
#else
  std::error_code unknown;
  return fs::read_symlink("/proc/self/fd/0", unknown);
#endif
}

}  // namespace

fs::path unread_file_on_standard_input() {
  struct stat opened {};
  if (fstat(STDIN_FILENO, &opened) != 0 || !S_ISREG(opened.st_mode) || opened.st_size == 0 ||
      lseek(STDIN_FILENO, 0, SEEK_CUR) != 0)
    return {};
  const fs::path path = path_of_standard_input();
  struct stat named {};
  if (stat(path.c_str(), &named) != 0 || named.st_ino != opened.st_ino) return {};
  return is_within(path, fs::current_path()) ? path.lexically_relative(fs::current_path()) : path;
}

}  // namespace bisect
