// How Clang, Flang, GCC and Halide report on the source that they were given, and on their own faults.
#pragma once

#include <optional>
#include <string>

#include "bisect/model/outcome.h"

namespace bisect {

// The first error that names a line of an input.
std::optional<Failure> recognise_diagnostic(const std::string& text);

// The lines that are warnings, remarks or errors, each once.
std::string diagnostics_in(const std::string& text);

// One of those lines, as a failure.
Failure warning_as_failure(const std::string& line);

std::optional<Failure> recognise_gcc_error(const std::string& text);
std::optional<Failure> recognise_flang_error(const std::string& text);
std::optional<Failure> recognise_halide_error(const std::string& text);

}  // namespace bisect
