// What Clang and Flang start, read and link on the way to their output.
#pragma once

#include "builders/common/command_line.h"
#include "builders/llvm/llvm_needs.h"

namespace bisect {

// Returns the triples that it generates code for.
Words add_driver_needs(const std::string& driver, const CommandLine& line, LlvmNeeds& needs);

}  // namespace bisect
