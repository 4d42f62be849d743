#include "bisect/sandbox/back_end.h"

#include "bisect/base/error.h"
#include "bisect/base/host.h"

namespace bisect {
namespace {

BackEnd copy_back_end() {
  return {.name = "copy",
          .description = "a copy of the current folder, and nothing to keep a test from writing elsewhere",
          .refusal = "Read-only file system",
          .is_available = [] { return true; },
          .confine = [](const Walls& /*walls*/) { return false; },
          .protects = false};
}

BackEnd choose_back_end() {
  const std::string wanted = environment_variable("BISECT_SANDBOX");
  for (const BackEnd& one : {overlay_back_end(), landlock_back_end(), seatbelt_back_end(), copy_back_end()}) {
    if (!wanted.empty() && wanted != one.name) continue;
    if (one.is_available != nullptr && one.is_available()) return one;
    if (!wanted.empty()) throw UsageError("BISECT_SANDBOX is {}, which this machine does not offer.", wanted);
  }
  throw UsageError("BISECT_SANDBOX is '{}'. Unset it, or give overlay, landlock, seatbelt or copy.", wanted);
}

}  // namespace

const BackEnd& chosen_back_end() {
  static const BackEnd chosen = choose_back_end();
  return chosen;
}

}  // namespace bisect
