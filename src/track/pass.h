// One pass of `bisect track`.
#pragma once

#include "src/track/tip_test.h"

namespace bisect {

// Held for a pass. A second one waits, and then finds nothing left to do.
FileLock lock_suite(const Home& home, const std::string& suite, Log& log);

// A fetch or a search that fails is thrown only after the rest is done.
void run_pass(Tracking& tracking);

// Which of the tips' toolchains stay: all of the last few, then fewer and fewer.
bool is_worth_keeping(std::int64_t number, std::int64_t latest);

}  // namespace bisect
