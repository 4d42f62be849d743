#include "bisect/base/watchdog.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "bisect/base/clock.h"
#include "bisect/base/host.h"

namespace bisect {
namespace {

constexpr double seconds_to_kill = 0.7;

int watchdog_pipe = -1;

[[noreturn]] void guard(int pipe) {
  setsid();
  for (int stream = 0; stream < 3; ++stream) close(stream);
  pid_t session = 0;
  for (pid_t told = 0; read(pipe, &told, sizeof told) == sizeof told;) session = told;
  if (session > 0) kill_session(session);
  _exit(0);
}

}  // namespace

void start_watchdog() {
  std::array<int, 2> ends{};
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

void kill_session(pid_t session) {
  kill(-session, SIGKILL);
  for (const Stopwatch watch; watch.seconds() < seconds_to_kill;) {
    const auto members = session_members(session);
    if (members.empty()) break;
    for (const auto& member : members) kill(member.pid, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace bisect
