// Progress on standard error: a status line that is redrawn on a terminal, plain lines in a pipe.
#pragma once

#include "bisect/base/clock.h"
#include "bisect/base/log.h"
#include "src/report/screen.h"

namespace bisect {

// One line of standard input; "" at its end. Ctrl-C works while it waits.
std::string read_answer();

// Without limits unless the file is a terminal.
Screen screen_of(int descriptor);

class Console : public Log {
 public:
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() override { clear(); }

  void say(const std::string& line) override;
  void show(const Activity& activity) override;
  void clear();

 private:
  bool is_terminal_;
  bool status_is_shown_ = false;
  Stopwatch since_output_;
};

}  // namespace bisect
