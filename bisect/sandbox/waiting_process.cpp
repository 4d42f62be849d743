#include "bisect/sandbox/waiting_process.h"

#if defined __linux__ && (defined __x86_64__ || defined __aarch64__)
#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <fstream>
#include <thread>

#include "bisect/base/clock.h"

namespace bisect {
namespace {

constexpr size_t most_arguments = 4;
constexpr std::uint64_t red_zone = 128;  // below the stack pointer, and still in use

#ifdef __x86_64__
auto& argument_in(user_regs_struct& registers, int number) {
  return number == 0 ? registers.rdi : registers.rsi;
}
std::uint64_t stack_in(const user_regs_struct& registers) { return registers.rsp; }
#else
auto& argument_in(user_regs_struct& registers, int number) { return registers.regs[number]; }
std::uint64_t stack_in(const user_regs_struct& registers) { return registers.sp; }
#endif

iovec elsewhere(std::uint64_t address, size_t size) {
  return {reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr): it is not ours
}

}  // namespace

bool WaitingProcess::read(std::uint64_t address, void* data, size_t size) const {
  const iovec here{data, size};
  const iovec there = elsewhere(address, size);
  return process_vm_readv(thread_, &here, 1, &there, 1, 0) == static_cast<ssize_t>(size);
}

std::string WaitingProcess::text_at(std::uint64_t address) const {
  // No piece crosses the end of a page, behind which there may be nothing.
  std::array<char, 256> piece{};
  std::string text;
  while (text.size() < PATH_MAX && !contains(text, std::string_view("\0", 1))) {
    const size_t size = piece.size() - (address + text.size()) % piece.size();
    if (!read(address + text.size(), piece.data(), size)) return "";
    text.append(piece.data(), size);
  }
  return text.substr(0, text.find('\0'));
}

Words WaitingProcess::arguments_at(std::uint64_t address) const {
  Words words;
  for (std::uint64_t word = 0; words.size() <= most_arguments; address += sizeof word) {
    if (!read(address, &word, sizeof word) || word == 0) break;
    words.push_back(text_at(word));
  }
  if (!words.empty()) words.erase(words.begin());
  return words;
}

fs::path WaitingProcess::resolve(int descriptor, const std::string& path) const {
  const std::string own = fmt::format("/proc/{}/", thread_);
  for (const auto& [alias, meaning] : {std::pair{"/proc/self/", own}, {"/dev/fd/", own + "fd/"}}) {
    if (path.starts_with(alias)) return meaning + path.substr(std::string_view(alias).size());
  }
  if (path.starts_with('/')) return path;
  std::error_code gone;
  const fs::path base =
      fs::read_symlink(own + (descriptor == AT_FDCWD ? "cwd" : fmt::format("fd/{}", descriptor)), gone);
  return path.empty() ? base : base / path;
}

std::vector<pid_t> WaitingProcess::lineage() const {
  std::vector<pid_t> line;
  for (pid_t pid = thread_; pid > 1 && pid != getpid();) {
    line.push_back(pid);
    // "1234 (any name) S 1230 ..."
    std::string status;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), status, '\0');
    const size_t parent = status.rfind(')') + 4;
    pid = parent < status.size() ? static_cast<pid_t>(std::strtol(&status[parent], nullptr, 10)) : 0;
  }
  return line;
}

// It is traced only for this moment, so debuggers and LeakSanitizer still work in a test. The interruption
// makes the kernel start the call over, and it then reads the registers anew.
bool WaitingProcess::repeat_with(int argument, const std::string& text) const {
  if (ptrace(PTRACE_SEIZE, thread_, nullptr, nullptr) != 0) return false;
  ptrace(PTRACE_INTERRUPT, thread_, nullptr, nullptr);
  user_regs_struct registers{};
  iovec saved{&registers, sizeof registers};
  // Waiting for the stop could take an exit status that the other thread is waiting for.
  for (const Stopwatch watch; ptrace(PTRACE_GETREGSET, thread_, NT_PRSTATUS, &saved) != 0;) {
    if (watch.seconds() > 10) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  const iovec here{const_cast<char*>(text.c_str()), text.size() + 1};
  const std::uint64_t place = stack_in(registers) - red_zone - here.iov_len;
  const iovec there = elsewhere(place, here.iov_len);
  argument_in(registers, argument) = place;
  const bool is_done = process_vm_writev(thread_, &here, 1, &there, 1, 0) == ssize_t(here.iov_len) &&
                       ptrace(PTRACE_SETREGSET, thread_, NT_PRSTATUS, &saved) == 0;
  ptrace(PTRACE_DETACH, thread_, nullptr, nullptr);
  return is_done;
}

}  // namespace bisect

#endif
