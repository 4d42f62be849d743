// A commit that moves pins, taken apart: whether a pin or the rest of it is at fault, and which pin.
#pragma once

#include <functional>

#include "bisect/history/pins.h"
#include "bisect/model/verdict.h"
#include "builders/common/options.h"

namespace bisect {

class Bump {
 public:
  // The verdict of one side of a pin, 0 for good and 1 for bad, in that host. It may be asked to be sure.
  using Test = std::function<Verdict(const MovedPin&, const Host&, size_t side, bool must_be_sure)>;

  // `commits` are the project's good side and its bad side, and the pins have them in that order. Without a
  // test nothing is ruled out.
  Bump(std::array<std::string, 2> commits, std::vector<MovedPin> pins, Test test)
      : commits_(std::move(commits)), pins_(std::move(pins)), test_(std::move(test)) {}

  struct Suspect {
    MovedPin pin;
    std::vector<Host> hosts;  // in the order in which to try them
  };

  // The one pin that is seen to flip the verdict, or else all that may. None if the project fails without
  // any.
  std::vector<Suspect> suspects();

 private:
  // The side that the project's own files are at, and the side of the pins that stay put.
  struct Setting {
    size_t project = 0;
    size_t others = 0;
  };

  [[nodiscard]] std::vector<Setting> settings() const;
  [[nodiscard]] Host host_for(size_t pin, Setting setting) const;
  Verdict verdict_of(size_t pin, Setting setting, size_t side);
  [[nodiscard]] std::vector<size_t> sides_of(size_t pin, Setting setting, size_t side) const;
  [[nodiscard]] Suspect suspect(size_t pin, const std::vector<Setting>& order) const;

  std::array<std::string, 2> commits_;
  std::vector<MovedPin> pins_;
  Test test_;
  std::map<std::vector<size_t>, Verdict> verdicts_;  // by the side of each pin, and then of the project
};

}  // namespace bisect
