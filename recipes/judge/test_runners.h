// What ctest, lit, googletest, pytest and `make check` say of the tests that they have run.
#pragma once

#include <optional>
#include <string>

#include "bisect/model/outcome.h"

namespace bisect {

// The tests that fail, as one failure. Where one runner starts another, it has the names of both.
std::optional<Failure> recognise_failed_tests(const std::string& text);

}  // namespace bisect
