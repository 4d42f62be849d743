// The ways in which compilers say that they have failed. To add one, write a function and list it.
#pragma once

#include <optional>
#include <string>

#include "bisect/model/outcome.h"

namespace bisect {

// A bug that announces itself: an assertion, a verifier's complaint, a fatal error.
std::optional<Failure> recognise_bug(const std::string& text);

// The toolchain cannot read the input or the command line.
std::optional<Failure> recognise_rejected_input(const std::string& text);

// A runtime or another library is not installed, which says nothing about the compiler's source.
std::optional<Failure> recognise_missing_library(const std::string& text);

// These two count even when the program goes on and exits with 0.
std::optional<Failure> recognise_unknown_processor(const std::string& text);
std::optional<Failure> recognise_sanitizer(const std::string& text);

// FileCheck's, ptxas's and spirv-val's complaints.
std::optional<Failure> recognise_checker(const std::string& text);

}  // namespace bisect
