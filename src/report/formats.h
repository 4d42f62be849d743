// A run's report for people. Each form uses nothing but the report.
#pragma once

#include "src/report/document.h"

namespace bisect {

std::string report_text(const Report& report);

// Within GitHub's limit for a comment, with room for a line or two, and with the JSON folded away at its end.
// Logs give way; the findings do not.
std::string report_markdown(const Report& report);

// The JSON in a text that report_markdown has written, or nothing.
std::optional<std::string> json_in_markdown(const std::string& text);

// A page that needs no network and no script.
std::string report_html(const Report& report);

}  // namespace bisect
