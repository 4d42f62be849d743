// A step's output beside the one that the recipe expects.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>

#include "bisect/model/outcome.h"

namespace bisect {

// Ignores line ends, blanks at the ends of lines, and empty lines at the end. It holds no more of `actual` in
// memory than it needs to tell a line from the expected one.
std::optional<Failure> compare_output(const std::string& expected, std::istream& actual);

}  // namespace bisect
