// The one way of reporting errors. They are thrown where they happen and caught once, in main.
#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace bisect {

// The user asked for something that cannot work. The message names the cause and the remedy.
class UsageError : public std::runtime_error {
 public:
  template <typename... Args>
  explicit UsageError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// The machine or a tool failed. This says nothing about a revision and is never stored as a verdict.
class MachineError : public std::runtime_error {
 public:
  template <typename... Args>
  explicit MachineError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

class Interrupted : public std::runtime_error {
 public:
  explicit Interrupted(int signal) : std::runtime_error("interrupted"), signal_(signal) {}
  [[nodiscard]] int signal() const { return signal_; }

 private:
  int signal_;
};

}  // namespace bisect
