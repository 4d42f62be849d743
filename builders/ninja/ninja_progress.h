// One figure for a build that takes several runs of Ninja, each of which counts only its own steps.
#pragma once

#include <string_view>

#include "bisect/base/clock.h"
#include "bisect/base/log.h"

namespace bisect {

class NinjaProgress {
 public:
  // What is known of the rest of the build when a run begins.
  struct Outlook {
    bool is_last_run = false;     // in its build folder
    std::optional<size_t> steps;  // of this run and the later ones there
    size_t steps_elsewhere = 0;   // of a project on top
  };

  void begin_run(const Outlook& outlook);
  void read(std::string_view line);

  // What the run has taken off the outlook's steps. Ninja may have found some of them needless since.
  [[nodiscard]] size_t steps_of_run() const { return first_total_; }

  // It has a total, and a time, only where they are those of the whole build.
  [[nodiscard]] Activity activity() const;

 private:
  struct Count {
    size_t done = 0;
    size_t total = 0;
  };

  [[nodiscard]] std::optional<size_t> steps_left() const;

  std::optional<Stopwatch> watch_;
  Outlook outlook_;
  size_t done_before_ = 0;
  size_t first_total_ = 0;
  Count run_;
  Count nested_;  // of a Ninja that one of the steps runs, as for LLVM's runtimes
};

}  // namespace bisect
