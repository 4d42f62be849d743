#include "bisect/sandbox/call_watcher.h"

#if defined __linux__ && (defined __x86_64__ || defined __aarch64__)
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <future>
#include <map>
#include <thread>

#include "bisect/sandbox/waiting_process.h"

namespace bisect {
namespace {

#ifdef __x86_64__
constexpr std::uint32_t own_architecture = AUDIT_ARCH_X86_64;
#else
constexpr std::uint32_t own_architecture = AUDIT_ARCH_AARCH64;
#endif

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

fs::path file_named(const WaitingProcess& process, const seccomp_data& call, const Naming& naming) {
  return process.resolve(
      naming.descriptor == absent ? AT_FDCWD : static_cast<int>(call.args[naming.descriptor]),
      naming.path == absent ? "" : process.text_at(call.args[naming.path]));
}

bool may_change(const WaitingProcess& process, const seccomp_data& call,
                const std::vector<fs::path>& folders) {
  const Naming& naming = attribute_calls().at(call.nr);
  const fs::path file = file_named(process, call, naming);
  const bool means_link = naming.flags == never_follows ||
                          (naming.flags != absent && (call.args[naming.flags] & AT_SYMLINK_NOFOLLOW) != 0);
  std::error_code is_no_file;  // a pipe, say, or a name for which the kernel has its own error
  const fs::path real = means_link && fs::is_symlink(file, is_no_file)
                            ? fs::canonical(file.parent_path(), is_no_file)
                            : fs::canonical(file, is_no_file);
  return is_no_file || lies_in(real, folders);
}

void announce_start(const WaitingProcess& process, const seccomp_data& call,
                    const CallWatcher::OnStart& on_start) {
  const Naming& naming = starting_calls().at(call.nr);
  on_start({file_named(process, call, naming), process.arguments_at(call.args[naming.path + 1]),
            process.lineage(),
            [&](const fs::path& other) { return process.repeat_with(naming.path, other); }});
}

[[noreturn]] void answer_calls(int listener, const std::vector<fs::path>& changeable,
                               const CallWatcher::OnStart& on_start) {
  while (true) {
    seccomp_notif heard{};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &heard) != 0) continue;
    seccomp_notif_resp answer{.id = heard.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    const WaitingProcess process(static_cast<pid_t>(heard.pid));
    if (starting_calls().contains(heard.data.nr)) {
      announce_start(process, heard.data, on_start);
    } else if (!may_change(process, heard.data, changeable)) {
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
