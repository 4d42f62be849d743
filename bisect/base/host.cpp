#include "bisect/base/host.h"

#include <re2/re2.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <iterator>
#include <thread>

#ifdef __APPLE__
#include <libproc.h>
#include <sys/clonefile.h>
#else
#include <sched.h>
#include <sys/prctl.h>
#endif

#include "bisect/base/error.h"
#include "bisect/base/process.h"
#include "bisect/base/text.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS declares it in no header

namespace bisect {
namespace {

utsname system_names() {
  utsname names{};
  uname(&names);
  return names;
}

}  // namespace

std::string environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

bool clone_file(const fs::path& from, const fs::path& to) {
  if (access(from.c_str(), R_OK) != 0) return false;
#ifdef __APPLE__
  if (clonefile(from.c_str(), to.c_str(), 0) == 0) return true;
#endif
  fs::copy_file(from, to);
  fs::last_write_time(to, fs::last_write_time(from));
  return true;
}

std::string with_home(const std::string& path) {
  return path.starts_with("~/") ? environment_variable("HOME") + path.substr(1) : path;
}

std::optional<fs::path> find_program(const std::string& name) {
  if (contains(name, "/")) return is_executable(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  for (const fs::path folder : split(environment_variable("PATH"), ':')) {
    if (is_executable(folder / name)) return fs::absolute(folder / name);
  }
  return std::nullopt;
}

std::optional<fs::path> find_any_version(const std::string& name) {
  std::optional<fs::path> best = find_program(name);
  if (best) return best;
  const RE2 versioned(RE2::QuoteMeta(name) + R"(-(\d+))");
  int best_version = 0;
  for (const auto& folder : split(environment_variable("PATH"), ':')) {
    for (const auto& path : list_folder(folder)) {
      int version = 0;
      if (RE2::FullMatch(path.filename().string(), versioned, &version) && version > best_version &&
          is_executable(path)) {
        best = path;
        best_version = version;
      }
    }
  }
  if (best) return best;
  // Homebrew keeps its LLVM off PATH.
  const std::string brew = environment_variable("HOMEBREW_PREFIX");
  return find_program((brew.empty() ? "/opt/homebrew" : brew) + "/opt/llvm/bin/" + name);
}

std::vector<std::string> all_variables() {
  std::vector<std::string> settings;
  for (char** setting = environ; *setting != nullptr; ++setting) settings.emplace_back(*setting);
  return settings;
}

std::int64_t change_time(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return 0;
#ifdef __APPLE__
  const timespec time = status.st_ctimespec;
#else
  const timespec time = status.st_ctim;
#endif
  return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

std::string program_identity(const fs::path& program) {
  return fmt::format("{} {} {}", fs::canonical(program).string(), fs::file_size(program),
                     static_cast<std::int64_t>(fs::last_write_time(program).time_since_epoch().count()));
}

std::uintmax_t physical_memory() {
  const std::uintmax_t installed =
      static_cast<std::uintmax_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  std::uintmax_t limit = 0;
  std::ifstream("/sys/fs/cgroup/memory.max") >> limit;
  return limit > 0 ? std::min(limit, installed) : installed;
}

std::string host_name() { return system_names().nodename; }
std::string host_system() { return system_names().sysname; }
std::string host_architecture() { return system_names().machine; }

double children_cpu_seconds() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

std::uintmax_t own_peak_memory() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::uintmax_t>(usage.ru_maxrss) * (host_uses_elf() ? 1024 : 1);  // macOS counts bytes
}

// A Mac has no ldd. Its own libraries are not files, and a name that starts with @ lies beside the program.
static std::string library_lacking_on_mac(const fs::path& program) {
  static const RE2 library(R"(\t(/.*) \(compatibility version [^,]*, current version [^,]*\))", RE2::Latin1);
  const ProcessResult result = run_process({.argv = {"otool", "-L", program}});
  for (const auto line : lines_of(result.output)) {
    std::string path;
    if (RE2::FullMatch(line, library, &path) && !lies_in(path, {"/usr/lib", "/System"}) && !is_file(path))
      return path + " => not found";
  }
  return "";
}

std::string loader_complaint(const fs::path& program) {
  if (!find_program("ldd")) return find_program("otool") ? library_lacking_on_mac(program) : "";
  const ProcessResult result =
      run_process({.argv = {"ldd", program}, .environment = {{"LC_ALL", "C"}}, .merge_errors = true});
  for (const auto line : lines_of(result.output)) {
    if (contains(line, "not found")) return std::string(trim(line));
  }
  return "";
}

#ifdef __APPLE__

fs::path own_executable() {
  std::array<char, PROC_PIDPATHINFO_MAXSIZE> path{};
  proc_pidpath(getpid(), path.data(), path.size());
  return path.data();
}

unsigned usable_cores() { return std::max(1U, std::thread::hardware_concurrency()); }
bool host_uses_elf() { return false; }
std::vector<std::pair<std::string, std::string>> fast_allocator_environment() { return {}; }
void stop_with_parent() {}
void adopt_orphans() {}

static std::vector<pid_t> all_processes() {
  std::vector<pid_t> pids(proc_listallpids(nullptr, 0) + 64);
  pids.resize(std::max(0, proc_listallpids(pids.data(), static_cast<int>(pids.size() * sizeof(pid_t)))));
  return pids;
}

std::optional<std::uintmax_t> resident_bytes(pid_t process) {
  proc_taskinfo task{};
  if (proc_pidinfo(process, PROC_PIDTASKINFO, 0, &task, sizeof task) <= 0) return std::nullopt;
  return task.pti_resident_size;
}

#else

fs::path own_executable() {
  static const fs::path path = fs::read_symlink("/proc/self/exe");
  return path;
}

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

bool host_uses_elf() { return true; }

std::vector<std::pair<std::string, std::string>> fast_allocator_environment() {
  if (!environment_variable("GLIBC_TUNABLES").empty()) return {};
  return {{"GLIBC_TUNABLES", "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864"}};
}

void stop_with_parent() { prctl(PR_SET_PDEATHSIG, SIGTERM); }
void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

static std::vector<pid_t> all_processes() {
  std::vector<pid_t> pids;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    if (const long pid = std::strtol(entry.path().filename().c_str(), nullptr, 10); pid > 0)
      pids.push_back(static_cast<pid_t>(pid));
  }
  return pids;
}

std::optional<std::uintmax_t> resident_bytes(pid_t process) {
  std::uintmax_t size = 0;
  std::uintmax_t resident = 0;
  std::ifstream(fmt::format("/proc/{}/statm", process)) >> size >> resident;
  if (size == 0) return std::nullopt;  // zombies have no size
  return resident * sysconf(_SC_PAGESIZE);
}

#endif

std::vector<pid_t> own_children() {
  std::ifstream list(fmt::format("/proc/self/task/{}/children", getpid()));
  return {std::istream_iterator<pid_t>(list), std::istream_iterator<pid_t>()};
}

std::vector<pid_t> session_members(pid_t session) {
  std::vector<pid_t> members = all_processes();
  std::erase_if(members, [&](pid_t pid) { return getsid(pid) != session || !resident_bytes(pid); });
  return members;
}

std::vector<pid_t> processes_with_variable(const std::string& name) {
  std::vector<pid_t> found;
  for (const pid_t pid : all_processes()) {
    std::ifstream environment(fmt::format("/proc/{}/environ", pid));
    for (std::string setting; std::getline(environment, setting, '\0');) {
      if (setting.starts_with(name + "=")) found.push_back(pid);
    }
  }
  return found;
}

}  // namespace bisect
