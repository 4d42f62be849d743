#include "bisect/sandbox/call_watcher.h"

#if defined __linux__ && (defined __x86_64__ || defined __aarch64__)
#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <fstream>
#include <future>
#include <map>
#include <thread>

#include "bisect/base/clock.h"

namespace bisect {
namespace {

#ifdef __x86_64__
constexpr std::uint32_t own_architecture = AUDIT_ARCH_X86_64;
auto& argument_in(user_regs_struct& registers, int number) {
  return number == 0 ? registers.rdi : registers.rsi;
}
std::uint64_t stack_in(const user_regs_struct& registers) { return registers.rsp; }
#else
constexpr std::uint32_t own_architecture = AUDIT_ARCH_AARCH64;
auto& argument_in(user_regs_struct& registers, int number) { return registers.regs[number]; }
std::uint64_t stack_in(const user_regs_struct& registers) { return registers.sp; }
#endif

constexpr size_t most_arguments = 4;
constexpr std::uint64_t red_zone = 128;  // below the stack pointer, and still in use
constexpr int absent = -1;
constexpr int never_follows = -2;

// Which arguments of a call name its file.
struct Naming {
  int descriptor;  // of the folder, or without a path of the file itself
  int path;
  int flags = absent;  // these may say not to follow a link
};

using Calls = std::map<int, Naming>;

const Calls& starting_calls() {
  static const Calls calls{{SYS_execve, {absent, 0}}, {SYS_execveat, {0, 1}}};
  return calls;
}

// Landlock does not look at these, or at truncate before Linux 6.2. The numbers are newer than some headers.
const Calls& attribute_calls() {
  constexpr int fchmodat2 = 452;
  constexpr int setxattrat = 463;
  constexpr int removexattrat = 466;
  constexpr Naming by_path{absent, 0};
  constexpr Naming of_link{absent, 0, never_follows};
  constexpr Naming by_descriptor{0, absent};
  static const Calls calls{
      {SYS_fchmod, by_descriptor}, {SYS_fchmodat, {0, 1}},      {fchmodat2, {0, 1, 3}},
      {SYS_fchown, by_descriptor}, {SYS_fchownat, {0, 1, 4}},   {SYS_utimensat, {0, 1, 3}},
      {SYS_setxattr, by_path},     {SYS_lsetxattr, of_link},    {SYS_fsetxattr, by_descriptor},
      {SYS_removexattr, by_path},  {SYS_lremovexattr, of_link}, {SYS_fremovexattr, by_descriptor},
      {setxattrat, {0, 1, 2}},     {removexattrat, {0, 1, 2}},  {SYS_truncate, by_path},
#ifdef __x86_64__
      {SYS_chmod, by_path},        {SYS_chown, by_path},        {SYS_lchown, of_link},
      {SYS_utime, by_path},        {SYS_utimes, by_path},       {SYS_futimesat, {0, 1}},
#endif
  };
  return calls;
}

// Returns the descriptor on which the calls are heard, or -1.
int install_filter(const Calls& calls) {
  std::vector<sock_filter> code{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
                                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, own_architecture, 1, 0),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                                BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const auto& [number, naming] : calls) {
    code.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint32_t>(number), 0, 1));
    code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF));
  }
  code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog program{static_cast<unsigned short>(code.size()), code.data()};
  // Without the second flag, some kernels slow the programs down against Spectre, which would spoil a timing.
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                  SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                                  &program));
}

iovec elsewhere(std::uint64_t address, size_t size) {
  return {reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr): it is not ours
}

bool read_memory(pid_t thread, std::uint64_t address, void* data, size_t size) {
  const iovec here{data, size};
  const iovec there = elsewhere(address, size);
  return process_vm_readv(thread, &here, 1, &there, 1, 0) == static_cast<ssize_t>(size);
}

// Empty if its memory cannot be read.
std::string text_at(pid_t thread, std::uint64_t address) {
  // No piece crosses the end of a page, behind which there may be nothing.
  std::array<char, 256> piece{};
  std::string text;
  while (text.size() < PATH_MAX && !contains(text, std::string_view("\0", 1))) {
    const size_t size = piece.size() - (address + text.size()) % piece.size();
    if (!read_memory(thread, address + text.size(), piece.data(), size)) return "";
    text.append(piece.data(), size);
  }
  return text.substr(0, text.find('\0'));
}

Words arguments_at(pid_t thread, std::uint64_t address) {
  Words words;
  for (std::uint64_t word = 0; words.size() <= most_arguments; address += sizeof word) {
    if (!read_memory(thread, address, &word, sizeof word) || word == 0) break;
    words.push_back(text_at(thread, word));
  }
  if (!words.empty()) words.erase(words.begin());
  return words;
}

// As an `...at` call would, without following links in `path`.
fs::path resolve_for(pid_t thread, int descriptor, const std::string& path) {
  const std::string own = fmt::format("/proc/{}/", thread);
  for (const auto& [alias, meaning] : {std::pair{"/proc/self/", own}, {"/dev/fd/", own + "fd/"}}) {
    if (path.starts_with(alias)) return meaning + path.substr(std::string_view(alias).size());
  }
  if (path.starts_with('/')) return path;
  std::error_code gone;
  const fs::path base =
      fs::read_symlink(own + (descriptor == AT_FDCWD ? "cwd" : fmt::format("fd/{}", descriptor)), gone);
  return path.empty() ? base : base / path;
}

// The thread and its ancestors, up to this process.
std::vector<pid_t> lineage_of(pid_t thread) {
  std::vector<pid_t> line;
  for (pid_t pid = thread; pid > 1 && pid != getpid();) {
    line.push_back(pid);
    // "1234 (any name) S 1230 ..."
    std::string status;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), status, '\0');
    const size_t parent = status.rfind(')') + 4;
    pid = parent < status.size() ? static_cast<pid_t>(std::strtol(&status[parent], nullptr, 10)) : 0;
  }
  return line;
}

// Has the thread make its call again, with this text as the first or second argument.
//
// It is traced only for this moment, so debuggers and LeakSanitizer still work in a test. The interruption
// makes the kernel start the call over, and it then reads the registers anew.
bool repeat_with(pid_t thread, int argument, const std::string& text) {
  if (ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0) return false;
  ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
  user_regs_struct registers{};
  iovec saved{&registers, sizeof registers};
  // Waiting for the stop could take an exit status that the other thread is waiting for.
  for (const Stopwatch watch; ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &saved) != 0;) {
    if (watch.seconds() > 10) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  const iovec here{const_cast<char*>(text.c_str()), text.size() + 1};
  const std::uint64_t place = stack_in(registers) - red_zone - here.iov_len;
  const iovec there = elsewhere(place, here.iov_len);
  argument_in(registers, argument) = place;
  const bool is_done = process_vm_writev(thread, &here, 1, &there, 1, 0) == ssize_t(here.iov_len) &&
                       ptrace(PTRACE_SETREGSET, thread, NT_PRSTATUS, &saved) == 0;
  ptrace(PTRACE_DETACH, thread, nullptr, nullptr);
  return is_done;
}

fs::path file_named(pid_t thread, const seccomp_data& call, const Naming& naming) {
  return resolve_for(thread,
                     naming.descriptor == absent ? AT_FDCWD : static_cast<int>(call.args[naming.descriptor]),
                     naming.path == absent ? "" : text_at(thread, call.args[naming.path]));
}

bool may_change(pid_t thread, const seccomp_data& call, const std::vector<fs::path>& folders) {
  const Naming& naming = attribute_calls().at(call.nr);
  const fs::path file = file_named(thread, call, naming);
  const bool means_link = naming.flags == never_follows ||
                          (naming.flags != absent && (call.args[naming.flags] & AT_SYMLINK_NOFOLLOW) != 0);
  std::error_code is_no_file;  // a pipe, say, or a name for which the kernel has its own error
  const fs::path real = means_link && fs::is_symlink(file, is_no_file)
                            ? fs::canonical(file.parent_path(), is_no_file)
                            : fs::canonical(file, is_no_file);
  return is_no_file || lies_in(real, folders);
}

ProgramStart start_in(pid_t thread, const seccomp_data& call) {
  const Naming& naming = starting_calls().at(call.nr);
  return {file_named(thread, call, naming), arguments_at(thread, call.args[naming.path + 1]),
          lineage_of(thread), [=](const fs::path& other) { return repeat_with(thread, naming.path, other); }};
}

[[noreturn]] void answer_calls(int listener, const std::vector<fs::path>& changeable,
                               const CallWatcher::OnStart& on_start) {
  while (true) {
    seccomp_notif heard{};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &heard) != 0) continue;
    seccomp_notif_resp answer{.id = heard.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    const auto thread = static_cast<pid_t>(heard.pid);
    if (starting_calls().contains(heard.data.nr)) {
      on_start(start_in(thread, heard.data));
    } else if (!may_change(thread, heard.data, changeable)) {
      answer = {.id = heard.id, .error = -EACCES};
    }
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);  // a call that was redirected has gone already
  }
}

}  // namespace

bool CallWatcher::start(const OnStart& on_start) {
  Calls calls;
  if (on_start) calls = starting_calls();
  if (!changeable_.empty()) calls.insert(attribute_calls().begin(), attribute_calls().end());
  if (calls.empty()) return false;
  on_start_ = on_start;
  const OnStart unless_stopped = [this](const ProgramStart& start) {
    const std::lock_guard lock(mutex_);
    if (on_start_) on_start_(start);
  };
  // The thread starts first, so that the filter is not on it.
  std::promise<int> installed;
  std::thread([listener = installed.get_future(), changeable = changeable_, unless_stopped]() mutable {
    if (const int descriptor = listener.get(); descriptor >= 0)
      answer_calls(descriptor, changeable, unless_stopped);
  }).detach();
  const int listener = install_filter(calls);
  installed.set_value(listener);
  return listener >= 0;
}

}  // namespace bisect

#else

bool bisect::CallWatcher::start(const OnStart& /*on_start*/) { return false; }

#endif

void bisect::CallWatcher::stop() {
  const std::lock_guard lock(mutex_);
  on_start_ = nullptr;
}
