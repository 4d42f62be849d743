// Which functions a program ran, even if it then crashed or was killed, and where it failed.
//
// A small library, preloaded for one run, puts a breakpoint on each function of the symbol table, and takes
// it off again when it is hit. So the build needs no instrumentation, which costs 6% of compiling LLVM.
#pragma once

#include <unordered_map>

#include "bisect/base/process.h"

namespace bisect {

// Function -> whether it ran. Each is there as "name" and as "Class::name", and both again with the type of
// the first parameter, as in "Class::visit(Call", which tells a visitor's overloads apart.
using FunctionCoverage = std::unordered_map<std::string, bool>;

struct TracedRun {
  FunctionCoverage coverage;
  Words stack;  // where it last threw, crashed or gave up, innermost first
};

// "Call" for "const Halide::Call *op, int depth) {", and "" if there is no parameter.
std::string first_parameter_type(std::string_view parameters);

class FunctionTrace {
 public:
  // Works in `folder`, and traces the programs and libraries under `root`. The trace stays empty if there is
  // no compiler or no nm.
  FunctionTrace(fs::path folder, const fs::path& root);

  // For the programs to be traced.
  [[nodiscard]] const Environment& environment() const { return environment_; }

  [[nodiscard]] TracedRun read() const;

 private:
  fs::path folder_;
  Environment environment_;
};

}  // namespace bisect
