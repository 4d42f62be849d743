#include "bisect/base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <thread>

#include "bisect/base/error.h"
#include "bisect/base/interrupt.h"
#include "bisect/base/text.h"

namespace bisect {
namespace {

constexpr std::uintmax_t largest_input = 256 << 20;
constexpr std::string_view scratch_prefix = "bisect-scratch-";
constexpr std::string_view scratch_lock_suffix = ".lock";

[[noreturn]] void refuse_large_input(const std::string& name) {
  throw UsageError("the input {} is larger than {}.", name, format_size(largest_input));
}

std::string read_on(std::istream& stream, std::string content, size_t most_bytes, const std::string& name) {
  std::array<char, 1 << 14> block;
  while (stream) {
    stream.read(block.data(), block.size());
    if (content.size() + stream.gcount() > most_bytes) refuse_large_input(name);
    content.append(block.data(), stream.gcount());
  }
  return content;
}

std::string read_up_to(const fs::path& path, size_t most_bytes) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw MachineError("cannot read {}: {}", path.string(), std::strerror(errno));
  // A string that grows as it is read would take up to three times the file's size.
  std::string content;
  std::error_code has_no_size;
  if (const std::uintmax_t size = fs::file_size(path, has_no_size); !has_no_size) {
    if (size > most_bytes) refuse_large_input(path.string());
    content.reserve(size);
  }
  return read_on(file, std::move(content), most_bytes, path.string());
}

[[noreturn]] void refuse_scratch(const fs::path& parent) {
  throw MachineError("cannot make a folder in {}: {}", parent.string(), std::strerror(errno));
}

// Takes the lock. On a file system without locks nobody else can take it either.
bool is_lost(const Descriptor& lock) {
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) return errno == EWOULDBLOCK;
  struct stat status {};
  return fstat(lock.get(), &status) == 0 && status.st_nlink == 0;
}

// The lock file goes last, so that what cannot be removed now is tried again later.
void remove_scratch(const fs::path& folder) {
  std::error_code failed;
  make_writable(folder);
  fs::remove_all(folder, failed);
  if (!failed) fs::remove(fs::path(folder) += scratch_lock_suffix, failed);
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

std::string read_file(const fs::path& path) { return read_up_to(path, std::string::npos); }

std::string read_input(const fs::path& path) { return read_up_to(path, largest_input); }

std::string read_input(std::istream& stream, const std::string& name) {
  return read_on(stream, {}, largest_input, name);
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
  std::string name;
  // Until the new file is locked, another process may remove it, or its empty parent, as abandoned.
  do {
    fs::create_directories(parent);
    name = parent / fmt::format("{}XXXXXX{}", scratch_prefix, scratch_lock_suffix);
    lock_ = Descriptor(mkostemps(name.data(), int(scratch_lock_suffix.size()), O_CLOEXEC));
    if (lock_.get() < 0 && (errno != ENOENT || is_folder(parent))) refuse_scratch(parent);
  } while (lock_.get() < 0 || is_lost(lock_));
  path_ = fs::path(name).replace_extension();
  if (mkdir(path_.c_str(), S_IRWXU) != 0) refuse_scratch(parent);
}

ScratchFolder::~ScratchFolder() { remove_scratch(path_); }

void ScratchFolder::remove_abandoned(const fs::path& parent) {
  for (const auto& path : list_folder(parent)) {
    if (!path.filename().string().starts_with(scratch_prefix) || path.extension() != scratch_lock_suffix)
      continue;
    const Descriptor lock(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    struct stat status {};
    if (fstat(lock.get(), &status) == 0 && status.st_uid == geteuid() &&
        flock(lock.get(), LOCK_EX | LOCK_NB) == 0)
      remove_scratch(fs::path(path).replace_extension());
  }
}

}  // namespace bisect
