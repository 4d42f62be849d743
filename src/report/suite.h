// A tracked suite as JSON, whose fields are a public contract, and as text.
#pragma once

#include "src/report/report.h"
#include "src/store/tracking.h"

namespace bisect {

Report make_suite_report(const SuiteState& state, const std::map<std::int64_t, Annotation>& annotations);

// The regressions in one state, with those that share their commits together; newest first, expected ones
// last.
std::vector<std::vector<const Report*>> regression_groups(const Report& suite, const std::string& state);

// "1a2b3c4d5e6f Subject", or why the cause or the fix is not known.
std::string boundary_phrase(const Report& regression, const std::string& which);

std::string suite_headline(const Report& suite);
std::string suite_text(const Report& suite);

}  // namespace bisect
