#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace bisect {

namespace fs = std::filesystem;

// False, not an exception, for any word that cannot be a path.
bool is_file(const fs::path& path);
bool is_folder(const fs::path& path);
bool is_executable(const fs::path& path);
bool is_script(const fs::path& path);

// Compares the paths as written.
bool is_within(const fs::path& path, const fs::path& folder);
bool lies_in(const fs::path& path, const std::vector<fs::path>& folders);

// The place that `name` stands for in the folder, following any links on the way to it. Nothing if that lies
// outside.
std::optional<fs::path> resolve_inside(const fs::path& folder, const fs::path& name);

std::string read_file(const fs::path& path);

// For a file that the user has named. Throws UsageError if it is beyond any real use.
std::string read_input(const fs::path& path);
std::string read_input(std::istream& stream, const std::string& name);

// Readers see the old content or the new, never a part. Creates the folder.
void write_file(const fs::path& path, std::string_view content);

// Leaves an unchanged file's time alone, so that Ninja does not rebuild what depends on it.
void write_if_changed(const fs::path& path, std::string_view content);

void make_executable(const fs::path& path);

// Sorted; empty if there is no such folder.
std::vector<fs::path> list_folder(const fs::path& folder);

// Visits what is under the folder, parents first, without following links. What others remove meanwhile is
// left out.
void walk_folder(const fs::path& folder,
                 const std::function<void(const fs::path&, const struct stat&)>& visit);

std::uintmax_t bytes_under(const fs::path& folder);

// Undoes what a user's program may have done to the permissions of a folder and all in it.
void make_writable(const fs::path& folder);

// As fs::remove_all, for what a user's program may have made read-only.
void remove_tree(const fs::path& path);

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  // Closed on exec. Throws MachineError.
  static Descriptor open(const fs::path& path, int flags);
  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_;
};

// An advisory lock, which the kernel drops however the process ends.
class FileLock {
 public:
  enum class Mode { exclusive, shared };
  static std::optional<FileLock> try_take(const fs::path& path, Mode mode = Mode::exclusive);
  static FileLock wait_for(const fs::path& path, Mode mode = Mode::exclusive);

 private:
  explicit FileLock(Descriptor file) : file_(std::move(file)) {}
  Descriptor file_;
};

// A new folder under `parent`, removed with all that it holds. A lock file lies beside it, so that the folder
// of a process that was killed can be told from a live one's, and from anybody else's.
class ScratchFolder {
 public:
  explicit ScratchFolder(const fs::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();
  [[nodiscard]] const fs::path& path() const { return path_; }

  static void remove_abandoned(const fs::path& parent);

 private:
  fs::path path_;
  Descriptor lock_;
};

}  // namespace bisect
