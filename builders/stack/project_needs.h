// What a project that is not known needs of the LLVM under it.
#pragma once

#include "builders/common/options.h"
#include "builders/llvm/llvm_needs.h"

namespace bisect {

void add_projects_needs(const BuilderContext& project, const BuilderContext& llvm, LlvmNeeds& needs);

}  // namespace bisect
