// Options that a report takes for granted: they stand in its prose, in a quoted warning, or in the source
// itself.
#pragma once

#include "recipes/draft/draft.h"
#include "recipes/draft/markdown.h"

namespace bisect {

// For a report that has no command. `is_cpp` is the language of `source`.
Words options_named_in(const std::string& prose, const std::string& source, bool is_cpp);

// A report about a warning needs that warning to fail the command.
void make_warning_an_error(const BugReport& report, Draft& draft);

// Reduced C often leaves types out, which was only a warning when it was reported.
void allow_old_c(Draft& draft);

// A source without `main` would fail to link as soon as the compiler is mended.
void compile_only_if_no_program(Draft& draft);

}  // namespace bisect
