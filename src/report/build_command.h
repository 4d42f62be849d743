// The user's own build or fetch command may name private servers and hold credentials that no pattern knows.
// So what is made for others to read has it only on request.
#pragma once

#include "src/report/report.h"

namespace bisect {

enum class BuildCommand { left_out, published };

// The reader sets this variable in place of a command that is left out.
inline constexpr const char* build_command_variable = "BISECT_BUILD_COMMAND";

// A run's or a suite's report as a post, a page or a dashboard may show it.
Report for_publishing(Report report, BuildCommand command);

}  // namespace bisect
