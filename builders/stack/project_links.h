// A project's programs, linked by LLVM's manifest in place of its own.
//
// A partial build chooses among the objects of one manifest. So for a project over LLVM, the project's link
// steps are copied into LLVM's, with the project's objects as ready inputs.
#pragma once

#include "builders/cmake/cmake_tree.h"

namespace bisect {

struct ProjectLinks {
  NinjaStatements statements;  // for LLVM's manifest; each edge copies its program to the project's folder
  Words outputs;               // of those edges
  Words parts;                 // the project's targets that they read
};

// Nothing unless all that the targets take from LLVM are libraries for programs that no other step needs.
// `linker` is "" for the project's own.
std::optional<ProjectLinks> project_links(const CMakeTree& project, const Words& targets,
                                          const fs::path& llvm_folder, const std::string& linker);

}  // namespace bisect
