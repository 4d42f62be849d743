#include "bisect/base/interrupt.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <iostream>
#include <mutex>
#include <thread>

#include "bisect/base/clock.h"
#include "bisect/base/error.h"

namespace bisect {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds time_to_heed{1000};  // more than a child that ignores SIGTERM is given
constexpr milliseconds time_to_report{700};
constexpr milliseconds time_between_looks{50};

std::atomic<int> received_signal = 0;
std::mutex last_words_mutex;
const std::function<void()>* last_words = nullptr;

void note_signal(int signal) { received_signal = signal; }

[[noreturn]] void enforce_interrupt() {
  while (received_signal == 0) std::this_thread::sleep_for(time_between_looks);
  std::this_thread::sleep_for(time_to_heed);
  // Never released: work that ends meanwhile must not report as well.
  last_words_mutex.lock();
  try {
    if (last_words != nullptr) (*last_words)();
    if (last_words == nullptr) std::this_thread::sleep_for(time_to_report);
  } catch (const std::exception& error) {
    std::cerr << "bisect: " << error.what() << "\n";
  }
  _exit(128 + received_signal);
}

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
  std::thread(enforce_interrupt).detach();
}

void sleep_unless_interrupted(double seconds) {
  for (const Stopwatch watch; watch.seconds() < seconds; throw_if_interrupted())
    std::this_thread::sleep_for(time_between_looks);
}

int pending_interrupt() { return received_signal; }

void throw_if_interrupted() {
  if (received_signal != 0) throw Interrupted(received_signal);
}

LastWords::LastWords(std::function<void()> say) : say_(std::move(say)) {
  const std::lock_guard lock(last_words_mutex);
  last_words = &say_;
}

LastWords::~LastWords() {
  const std::lock_guard lock(last_words_mutex);
  last_words = nullptr;
}

}  // namespace bisect
