// Tells the user of a -D option that does nothing, such as a misspelt one. Another revision may use it, so it
// is no error.
#pragma once

#include "builders/cmake/llvm_layer.h"

namespace bisect {

class UnusedOptions {
 public:
  // Call it once the tree is configured. `below` may be null. Each option is told of once.
  void tell(const CMakeTree& tree, const LlvmLayer* below, Log& log);

 private:
  std::set<std::string> told_;
};

}  // namespace bisect
