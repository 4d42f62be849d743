// A report of wrong code shows one program built in two ways. The more trustworthy says what is right.
#pragma once

#include "recipes/draft/draft.h"
#include "recipes/draft/terminal.h"

namespace bisect {

// Sets the steps and what they must print. False if no attempt runs a program. `subject` is "clang" or "gcc".
bool draft_wrong_code(const std::vector<Attempt>& attempts, const std::string& subject, Draft& draft);

}  // namespace bisect
