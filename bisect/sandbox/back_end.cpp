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
#ifdef __linux__
  const std::vector<BackEnd> offered{overlay_back_end(), landlock_back_end(), copy_back_end()};
#else
  const std::vector<BackEnd> offered{seatbelt_back_end(), copy_back_end()};
#endif
  for (const BackEnd& one : offered) {
    if ((wanted.empty() || wanted == one.name) && one.is_available()) return one;
  }
  throw UsageError(
      "BISECT_SANDBOX is '{}', which this machine does not offer. Unset it, or give another of "
      "overlay, landlock, seatbelt and copy.",
      wanted);
}

}  // namespace

const BackEnd& chosen_back_end() {
  static const BackEnd chosen = choose_back_end();
  return chosen;
}

}  // namespace bisect
