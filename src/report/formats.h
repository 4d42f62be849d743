// A run's report for people. Each form uses nothing but the report.
#pragma once

#include "src/report/screen.h"

namespace bisect {

// Long logs, inputs and lists are shortened.
std::string report_text(const Report& report);

// With nothing left out, for the report's file.
std::string whole_report_text(const Report& report);

// What a run ends with. Its last lines are the answer and then `last_words`, which together fit the screen.
std::string answer_text(const Report& report, const std::string& last_words, const Screen& screen);

// Only those of one recipe.
std::string findings_text(const Report& report, size_t recipe, const Screen& screen);

// Within GitHub's limit for a comment, with room for a line or two, and with the JSON folded away at its end.
// Logs give way; the findings do not.
std::string report_markdown(const Report& report);

// The JSON in a text that report_markdown has written, or nothing.
std::optional<std::string> json_in_markdown(const std::string& text);

// A page that needs no network and no script.
std::string report_html(const Report& report);

}  // namespace bisect
