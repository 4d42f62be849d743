// How a toolchain was made. Users choose among the first three.
#pragma once

#include <array>

namespace bisect {

enum class Profile {
  fast,
  optimised,
  release,
  custom,  // the user has set CMAKE_BUILD_TYPE
  script,
  prebuilt,
  none,
  installed,
};

constexpr auto names_of(Profile /*tag*/) {
  return std::array{"fast", "optimised", "release", "custom", "script", "prebuilt", "none", "installed"};
}

inline bool can_be_chosen(Profile profile) { return profile <= Profile::release; }

}  // namespace bisect
