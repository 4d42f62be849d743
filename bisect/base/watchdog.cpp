#include "bisect/base/watchdog.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <random>
#include <thread>

#include "bisect/base/clock.h"
#include "bisect/base/host.h"

namespace bisect {
namespace {

constexpr double seconds_to_kill = 0.7;

int watchdog_pipe = -1;

// The name differs from run to run, so that a bisect inside a recipe keeps the outer one's.
const std::string& mark() {
  static const std::string name = fmt::format("BISECT_STARTED_BY_{}_{:x}", getpid(), std::random_device()());
  return name;
}

// They may be forking meanwhile.
void kill_until_gone(const std::function<std::vector<pid_t>()>& find) {
  for (const Stopwatch watch; watch.seconds() < seconds_to_kill;) {
    const auto processes = find();
    if (processes.empty()) break;
    for (const pid_t process : processes) kill(process, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

[[noreturn]] void guard(int pipe) {
  setsid();
  for (int stream = 0; stream < 3; ++stream) close(stream);
  pid_t session = 0;
  bool has_started_any = false;
  for (pid_t told = 0; read(pipe, &told, sizeof told) == sizeof told; has_started_any = true) session = told;
  if (session > 0) kill_session(session);
  if (has_started_any) kill_until_gone([] { return processes_with_variable(mark()); });
  _exit(0);
}

}  // namespace

void start_watchdog() {
  std::array<int, 2> ends{};
  mark();  // before the fork, so that both sides have the same
  if (pipe(ends.data()) != 0) return;
  if (fork() == 0) {
    close(ends[1]);
    guard(ends[0]);
  }
  close(ends[0]);
  fcntl(watchdog_pipe = ends[1], F_SETFD, FD_CLOEXEC);
}

void watch_session(pid_t session) {
  if (watchdog_pipe >= 0 && write(watchdog_pipe, &session, sizeof session) < 0) watchdog_pipe = -1;
}

void bear_watchdogs_mark() { setenv(mark().c_str(), "1", 1); }

void kill_session(pid_t session) {
  kill(-session, SIGKILL);
  kill_until_gone([&] { return session_members(session); });
}

}  // namespace bisect
