// How the lower layers talk to the user without knowing whether there is a terminal.
#pragma once

#include <optional>
#include <string>

namespace bisect {

struct Activity {
  std::string what;  // "configuring", "building"
  size_t done = 0;
  size_t total = 0;  // zero when unknown
  std::optional<double> seconds_left;
};

class Log {
 public:
  virtual ~Log() = default;

  // A line that stays.
  virtual void say(const std::string& /*line*/) {}

  // What is going on now. It replaces the previous activity.
  virtual void show(const Activity& /*activity*/) {}
};

}  // namespace bisect
