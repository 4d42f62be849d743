// `bisect doctor`: what would stop or slow a run on this machine.
#pragma once

#include "bisect/model/names.h"
#include "src/store/home.h"

namespace bisect {

struct Diagnosis {
  enum class Level { ok, advice, problem };

  Level level = Level::ok;
  std::string text;  // with the remedy
};

constexpr auto names_of(Diagnosis::Level /*tag*/) { return std::array{"ok", "advice", "problem"}; }

// With "" for the repository, the current one if there is one.
std::vector<Diagnosis> examine_machine(const Home& home, const std::string& repository);

}  // namespace bisect
