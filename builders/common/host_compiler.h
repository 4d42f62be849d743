// The compiler and linker that build the revisions.
#pragma once

#include <string>

#include "bisect/base/process.h"
#include "bisect/model/builder.h"

namespace bisect {

struct HostCompiler {
  std::string cxx;  // as CXX would name it, perhaps with arguments
  std::string cc;   // "" to let CMake choose
  bool is_clang = false;
  bool is_gcc = false;
  int major_version = 0;
  std::string version;   // the first line that it prints
  std::string identity;  // for cache keys

  // "mold" or "lld" if this compiler can use one, else "".
  [[nodiscard]] std::string fast_linker() const;

  // CC and CXX for a build.
  [[nodiscard]] Environment variables(const Remedies& remedies) const;

  // Chooses it, and the flags and paths that the user has set, for a build by hand.
  [[nodiscard]] std::string shell_line() const;
};

// CC and CXX come first. Throws MachineError if there is no compiler.
HostCompiler find_host_compiler(bool prefer_clang);

}  // namespace bisect
