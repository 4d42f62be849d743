// The RUN: lines of a lit test.
#pragma once

#include "recipes/spec.h"

namespace bisect {

// The test file is called `name` in the scratch folder. Throws UsageError, naming the line.
std::vector<Step> parse_run_lines(const std::string& text, const std::string& name);

}  // namespace bisect
