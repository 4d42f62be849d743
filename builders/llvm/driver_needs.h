// What Clang and Flang read and link on the way to their output.
//
// Which programs they start changes with the years, so no list of those is kept. A build names the programs
// that it has left out, and one that the driver then looks for is added. What is foreseen here only spares
// that round.
#pragma once

#include "builders/common/command_line.h"
#include "builders/llvm/llvm_needs.h"

namespace bisect {

// Returns the triples that it generates code for.
Words add_driver_needs(const std::string& driver, const CommandLine& line, LlvmNeeds& needs);

}  // namespace bisect
