#include "src/cli/console.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <iostream>

#include "bisect/base/host.h"
#include "bisect/base/interrupt.h"
#include "bisect/base/secrets.h"
#include "bisect/base/text.h"

namespace bisect {
namespace {

// Often enough for a bot's watchdog, and rarely enough for a log.
constexpr double seconds_between_lines = 30;

}  // namespace

Screen screen_of(int descriptor) {
  if (isatty(descriptor) != 1) return {};
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0) return {24, 80};
  return {std::max<size_t>(size.ws_row, 8), std::max<size_t>(size.ws_col, 30)};
}

std::string read_answer() {
  for (pollfd input{STDIN_FILENO, POLLIN, 0}; poll(&input, 1, 100) <= 0;) throw_if_interrupted();
  std::string line;
  std::getline(std::cin, line);
  return line;
}

Console::Console() : is_terminal_(isatty(STDERR_FILENO) == 1 && environment_variable("TERM") != "dumb") {}

void Console::clear() {
  if (std::exchange(status_is_shown_, false)) std::cerr << "\r\x1b[K";
}

void Console::say(const std::string& line) {
  clear();
  std::cerr << printable(masked(line)) + "\n";
  since_output_ = {};
}

void Console::show(const Activity& activity) {
  std::string line = replace_all(printable(activity.what), "\n", " ");
  if (activity.total > 0) line += fmt::format(" {}/{}", activity.done, activity.total);
  if (activity.seconds_left) line += fmt::format(", about {} left", format_duration(*activity.seconds_left));
  if (!is_terminal_) {
    if (since_output_.seconds() >= seconds_between_lines) say("  " + line);
    return;
  }
  const size_t room = screen_of(STDERR_FILENO).columns - 1;
  std::cerr << "\r" + (line.size() <= room ? line : shorten(line, room - 7)) + "\x1b[K";
  status_is_shown_ = true;
}

}  // namespace bisect
