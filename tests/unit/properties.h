// Property tests use RapidCheck, with a fixed seed unless RC_PARAMS gives another.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cstdlib>

namespace bisect {

inline const int default_parameters = setenv("RC_PARAMS", "seed=1 max_success=500", 0);

// It draws from the whole range from the first case on, and shrinks toward zero.
inline std::uint32_t any_below(size_t limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint32_t>(0, limit));
}

}  // namespace bisect
