// SIGINT, SIGTERM and SIGHUP become an Interrupted exception at the next safe point.
//
// Some work has no such point for many seconds: libgit2 writing a checkout, removing a build folder, waiting
// for the database. All that is stored survives SIGKILL, so the process then ends where it stands, in under 2
// s.
#pragma once

#include <functional>

namespace bisect {

void catch_interrupts();

// The signal that asked the program to stop, or 0.
int pending_interrupt();

void throw_if_interrupted();

// Throws Interrupted.
void sleep_unless_interrupted(double seconds);

// What the user must still be told if the process ends that way while this lives. The function runs on
// another thread, beside the work, so it opens what it needs for itself.
class LastWords {
 public:
  explicit LastWords(std::function<void()> say);
  LastWords(const LastWords&) = delete;
  LastWords& operator=(const LastWords&) = delete;
  ~LastWords();

 private:
  std::function<void()> say_;
};

}  // namespace bisect
