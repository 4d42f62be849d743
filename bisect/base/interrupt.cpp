#include "bisect/base/interrupt.h"

#include <csignal>
#include <thread>

#include "bisect/base/clock.h"
#include "bisect/base/error.h"

namespace bisect {
namespace {

volatile std::sig_atomic_t received_signal = 0;

void note_signal(int signal) { received_signal = signal; }

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // started under nohup
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
  // A reader that goes away must not end hours of work.
  std::signal(SIGPIPE, SIG_IGN);
}

void sleep_unless_interrupted(double seconds) {
  for (const Stopwatch watch; watch.seconds() < seconds; throw_if_interrupted())
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

int pending_interrupt() { return received_signal; }

void throw_if_interrupted() {
  if (received_signal != 0) throw Interrupted(received_signal);
}

}  // namespace bisect
