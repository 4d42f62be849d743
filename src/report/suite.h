// A tracked suite as JSON, whose fields are a public contract, and what is said about it to people.
#pragma once

#include "src/report/document.h"
#include "src/store/tracking.h"

namespace bisect {

Report make_suite_report(const SuiteState& state, const std::map<std::int64_t, Annotation>& annotations);

// What needs the maintainer, most urgent first.
Document suite_document(const Report& suite);

// Newest first. Regressions that share their commits are one item.
std::vector<Item> fixed_regressions(const Report& suite);

// "Caused by 1a2b3c4d5e6f Subject", with the author and a link to the search. `which` is "cause" or "fix".
Line boundary_line(const Report& suite, const Report& holder, const std::string& which,
                   bool is_again = false);

// The name of the dashboard's page for a run.
std::string run_page(std::int64_t run);

std::string suite_text(const Report& suite);

}  // namespace bisect
