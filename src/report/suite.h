// A tracked suite as JSON, whose fields are a public contract, and what is said about it to people.
#pragma once

#include "src/report/screen.h"
#include "src/store/tracking.h"

namespace bisect {

Report make_suite_report(const SuiteState& state, const std::map<std::int64_t, Annotation>& annotations);

// What needs the maintainer, most urgent first.
Document suite_document(const Report& suite);

// Those that are not open, newest first. Regressions that share their commits are one item.
std::vector<Item> past_regressions(const Report& suite);

// "Fixed", unless some of those were closed by hand.
const char* past_title(const Report& suite);

// "Caused by 1a2b3c4d5e6f Subject", with the author, the date and a link to the finding. `which` is "cause"
// or "fix". Its first phrase is the verb.
Line boundary_line(const Report& suite, const Report& holder, const std::string& which,
                   bool is_again = false);

// The verb for a metric's step for the better that has closed no regression.
inline constexpr const char* improved_by = "Improved by ";

// The name of the dashboard's page for a run.
std::string run_page(std::int64_t run);

// If it is longer than the screen, what is most urgent comes last, where it stays in sight.
std::string suite_text(const Report& suite, const Screen& screen);

}  // namespace bisect
