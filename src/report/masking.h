// Keeping secrets, home folders and build commands out of reports.
#pragma once

#include "src/report/report.h"

namespace bisect {

// A home folder becomes ~, and whatever looks like a password or a token becomes ***. A file that has passed
// why_private stays as it is.
Report without_secrets(Report report);

// Puts `home` back wherever a command has got a ~.
std::string with_homes(std::string text, const std::string& home);

// Why a report must not carry this file, or "". Masking a part of it would make it another input.
std::string why_private(const std::string& content);

// Of the variables that steer a build, these can be what brings a failure out. The others choose compilers
// and folders, which are each machine's own.
inline constexpr std::array flag_variables{"CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS"};

// The user's own build or fetch command may name private servers and hold credentials that no pattern knows.
// So what is made for others to read has it only on request.
enum class BuildCommand { left_out, published };

// The reader sets this variable in place of a command that is left out.
inline constexpr const char* build_command_variable = "BISECT_BUILD_COMMAND";

// A run's or a suite's report as a post, a page or a dashboard may show it.
Report for_publishing(Report report, BuildCommand command);

}  // namespace bisect
