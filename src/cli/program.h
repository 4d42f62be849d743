#pragma once

#include <string>
#include <vector>

namespace bisect {

// The whole program; returns its exit status. Errors from every layer end here.
int run_program(std::vector<std::string> arguments);

}  // namespace bisect
