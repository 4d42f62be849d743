// Tells what a failed build wanted from the machine apart from what the revision has left out itself.
#pragma once

#include "bisect/base/files.h"

namespace bisect {

struct Lack {
  std::string advice;  // a sentence or two on what is missing and how to install it
  std::string name;    // only of a header or a library
};

// Empty if the error is about nothing of the host's. `source` is the checkout.
Lack lacked_by_host(const std::string& whole_error, const fs::path& source);

// The advice for a CMake that is older than `wanted`.
std::string newer_cmake_advice(const std::string& wanted, const std::string& installed);

}  // namespace bisect
