// Which functions a program ran, even if it then crashed or was killed.
//
// Code built with -finstrument-functions calls a hook in the C library that does nothing. A small library,
// preloaded for one run, takes the hook's place. So the toolchain under test needs no runtime of ours.
#pragma once

#include <unordered_map>

#include "bisect/base/process.h"

namespace bisect {

// Function -> whether it ran. Each is there both as "name" and as "Class::name".
using FunctionCoverage = std::unordered_map<std::string, bool>;

class FunctionTrace {
 public:
  // Works in `folder`. The trace stays empty if there is no compiler or no nm.
  explicit FunctionTrace(fs::path folder);

  // For the programs to be traced.
  [[nodiscard]] const Environment& environment() const { return environment_; }

  [[nodiscard]] FunctionCoverage read() const;

 private:
  fs::path folder_;
  Environment environment_;
};

}  // namespace bisect
