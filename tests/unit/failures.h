// What failing compilers print, for the tests of classifying, comparing and judging.
#pragma once

#include "recipes/judge/classify.h"

namespace bisect {

// A negative status is a signal.
inline std::optional<Failure> classified(const std::string& errors, int status,
                                         const std::string& program = "llc", bool validator = false) {
  return classify_step({.argv = {program}, .validator = validator},
                       {.ending = status < 0 ? Ending::signalled : Ending::exited,
                        .code = std::abs(status),
                        .errors = errors});
}

inline std::string dump(const std::string& pass, const Words& frames) {
  std::string text =
      "Stack dump:\n0.\tProgram arguments: llc\n1.\tRunning pass 'Function Pass Manager' on module 'a.ll'.\n"
      "2.\tRunning pass '" +
      pass +
      "' on function '@f'\n"
      " #0 0x01 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/lib/libLLVM.so+0x1)\n"
      " #1 0x02 (/lib/x86_64-linux-gnu/libc.so.6+0x3c050)\n";
  for (const auto& frame : frames)
    text += " #2 0x00007f00 " + frame + (frame.empty() ? "" : "(int) ") + "(/lib/libLLVM.so+0x99)\n";
  return text;
}

inline std::string glibc_assertion(const std::string& place, const std::string& function,
                                   const std::string& condition) {
  return "llc: /src/" + place + ": void " + function + "(int): Assertion `" + condition + "' failed.\n";
}

}  // namespace bisect
