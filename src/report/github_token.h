// Keeping GitHub's token from builds and recipes.
#pragma once

#include <string>

namespace bisect {

// Call before any program is started. It takes the token out of the environment.
void take_github_token();

// "" if there was none.
const std::string& github_token();

}  // namespace bisect
