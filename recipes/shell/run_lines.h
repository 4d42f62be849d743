// The RUN: lines of a lit test. It is called `name` in the scratch folder. Both throw UsageError.
#pragma once

#include "recipes/spec.h"

namespace bisect {

// Without lit, and so with only the everyday substitutions. A mistake is named with its line.
std::vector<Step> parse_run_lines(const std::string& text, const std::string& name);

// For lines that lit has expanded.
std::vector<Step> parse_expanded_lines(Words lines, const std::string& name);

}  // namespace bisect
