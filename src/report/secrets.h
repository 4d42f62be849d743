// Keeping tokens and home folders out of builds, recipes and reports.
#pragma once

#include "src/report/report.h"

namespace bisect {

// Call before any program is started. It takes GitHub's token out of the environment.
void take_github_token();

// "" if there was none.
const std::string& github_token();

// In every text: a home folder becomes ~, and whatever looks like a password or a token becomes ***.
Report without_secrets(Report report);

// For IR, where a string must keep its length.
std::string with_homes_masked(const std::string& text);

}  // namespace bisect
