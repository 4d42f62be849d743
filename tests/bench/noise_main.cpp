#include <cstdio>
#include <cstdlib>

#include "tests/bench/noise_simulation.h"

// Usage: bisect_noise COMMITS RATE_WHEN_BAD RATE_WHEN_GOOD BUILD_SECONDS TRIALS
int main(int argc, char** argv) try {
  if (argc != 6) return 2;
  const auto number = [&](int index) { return std::strtod(argv[index], nullptr); };
  const auto mean =
      bisect::simulate_noise(size_t(number(1)), {number(2), number(3)}, number(4), unsigned(number(5)));
  return std::printf(R"({"right": %.4f, "confidence": %.4f, "runs": %.1f, "builds": %.1f})", mean.right,
                     mean.confidence, mean.runs, mean.builds) < 0
             ? 1
             : 0;
} catch (...) {
  return 1;
}
