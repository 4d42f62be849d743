#include "bisect/base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>
#include <thread>

#include "bisect/base/error.h"
#include "bisect/base/interrupt.h"
#include "bisect/base/text.h"

namespace bisect {
namespace {

constexpr std::uintmax_t largest_input = 256 << 20;

[[noreturn]] void refuse_large_input(const std::string& name) {
  throw UsageError("the input {} is larger than {}.", name, format_size(largest_input));
}

}  // namespace

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_script(const fs::path& path) {
  std::string start(2, ' ');
  std::ifstream(path).read(start.data(), 2);
  return start == "#!";
}

bool is_executable(const fs::path& path) { return is_file(path) && access(path.c_str(), X_OK) == 0; }

bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

bool lies_in(const fs::path& path, const std::vector<fs::path>& folders) {
  return std::any_of(folders.begin(), folders.end(), [&](auto& folder) { return is_within(path, folder); });
}

std::optional<fs::path> resolve_inside(const fs::path& folder, const fs::path& name) {
  if (name.is_absolute() || contains(name.string(), std::string_view("\0", 1))) return std::nullopt;
  std::error_code unreadable;
  const fs::path root = fs::weakly_canonical(folder, unreadable);
  const fs::path whole = name.has_filename() ? name : name.parent_path();
  if (unreadable || has(Words{"", ".", ".."}, whole.filename().string())) return std::nullopt;
  // One part at a time, because a ".." after a folder that does not exist yet could hide a link behind it.
  fs::path parent = root;
  for (const auto& part : whole.parent_path()) {
    std::error_code loops;
    parent = fs::weakly_canonical(parent / part, loops);
    if (!parent.has_filename()) parent = parent.parent_path();
    if (loops || !is_within(parent, root) || fs::is_symlink(parent, loops)) return std::nullopt;
  }
  return parent / whole.filename();
}

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw MachineError("cannot read {}: {}", path.string(), std::strerror(errno));
  std::ostringstream content;
  content << file.rdbuf();
  return std::move(content).str();
}

std::string read_input(const fs::path& path) {
  if (is_file(path) && fs::file_size(path) > largest_input) refuse_large_input(path.string());
  std::ifstream file(path, std::ios::binary);
  if (!file) throw MachineError("cannot read {}: {}", path.string(), std::strerror(errno));
  return read_input(file, path.string());
}

std::string read_input(std::istream& stream, const std::string& name) {
  std::string content;
  for (std::vector<char> block(1 << 16); stream;) {
    stream.read(block.data(), static_cast<std::streamsize>(block.size()));
    if (content.size() + stream.gcount() > largest_input) refuse_large_input(name);
    content.append(block.data(), stream.gcount());
  }
  return content;
}

void write_file(const fs::path& path, std::string_view content) {
  if (path.has_parent_path()) fs::create_directories(path.parent_path());
  const fs::path partial = fmt::format("{}.{}.partial", path.string(), getpid());
  std::ofstream file(partial, std::ios::binary);
  file << content;
  file.close();
  if (!file) {
    const std::string reason = std::strerror(errno);
    unlink(partial.c_str());
    throw MachineError("cannot write {}: {}", path.string(), reason);
  }
  fs::rename(partial, path);
}

void write_if_changed(const fs::path& path, std::string_view content) {
  if (!is_file(path) || read_file(path) != content) write_file(path, content);
}

void make_executable(const fs::path& path) {
  fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
}

std::vector<fs::path> list_folder(const fs::path& folder) {
  std::error_code ignored;
  std::vector<fs::path> entries(fs::directory_iterator(folder, ignored), {});
  std::sort(entries.begin(), entries.end());
  return entries;
}

void walk_folder(const fs::path& folder,
                 const std::function<void(const fs::path&, const struct stat&)>& visit) {
  for (const auto& path : list_folder(folder)) {
    struct stat status {};
    if (lstat(path.c_str(), &status) != 0) continue;
    visit(path, status);
    if (S_ISDIR(status.st_mode)) walk_folder(path, visit);
  }
}

std::uintmax_t bytes_under(const fs::path& folder) {
  std::uintmax_t bytes = 0;
  walk_folder(folder, [&](const fs::path& /*path*/, const struct stat& status) {
    bytes += S_ISREG(status.st_mode) ? status.st_size : 0;
  });
  return bytes;
}

void make_writable(const fs::path& folder) {
  const auto open_up = [](const fs::path& path, const struct stat& status) {
    // A file with several names may be someone else's too.
    const bool is_own_file = S_ISREG(status.st_mode) && status.st_nlink == 1;
    const mode_t needed = S_ISDIR(status.st_mode) ? S_IRWXU : is_own_file ? S_IRUSR | S_IWUSR : 0;
    if ((status.st_mode & needed) != needed) chmod(path.c_str(), status.st_mode | needed);
  };
  struct stat top {};
  if (lstat(folder.c_str(), &top) != 0 || !S_ISDIR(top.st_mode)) return;
  open_up(folder, top);
  walk_folder(folder, open_up);
}

void remove_tree(const fs::path& path) {
  make_writable(path);
  fs::remove_all(path);
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

Descriptor Descriptor::open(const fs::path& path, int flags) {
  const int fd = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (fd < 0) throw MachineError("cannot open {}: {}", path.string(), std::strerror(errno));
  return Descriptor(fd);
}

std::optional<FileLock> FileLock::try_take(const fs::path& path, Mode mode) {
  fs::create_directories(path.parent_path());
  Descriptor file = Descriptor::open(path, O_RDWR | O_CREAT);
  if (flock(file.get(), (mode == Mode::shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) {
    return FileLock(std::move(file));
  }
  if (errno != EWOULDBLOCK) throw MachineError("cannot lock {}: {}", path.string(), std::strerror(errno));
  return std::nullopt;
}

FileLock FileLock::wait_for(const fs::path& path, Mode mode) {
  while (true) {
    if (auto lock = try_take(path, mode)) return std::move(*lock);
    throw_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  fs::create_directories(parent);
  std::string name = parent / "XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw MachineError("cannot make a folder in {}: {}", parent.string(), std::strerror(errno));
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  make_writable(path_);
  fs::remove_all(path_, ignored);
}

}  // namespace bisect
