#pragma once

#include <optional>
#include <string>

namespace bisect {

// The line of a program's output that shows that the machine, not the revision, made it fail.
std::optional<std::string> machine_fault_in(std::string_view output);

}  // namespace bisect
