// A report for an issue. Text from commits and compilers is only ever written as code, where GitHub neither
// formats it nor notifies anyone.
#pragma once

#include "src/report/report.h"

namespace bisect {

std::string code_span(const std::string& text);

// Within GitHub's limit for a comment, with room for a line or two. Logs give way; the findings do not.
std::string report_markdown(const Report& report);

}  // namespace bisect
