#include "builders/cmake/unused_options.h"

#include <fmt/format.h>

namespace bisect {

void UnusedOptions::tell(const CMakeTree& tree, const LlvmLayer* below, Log& log) {
  for (const auto& [name, is_used] : tree.users_variables()) {
    if (below != nullptr && below->uses_variable(name)) continue;
    const bool is_overruled = below != nullptr && below->sets_variable(name);
    if ((is_used && !is_overruled) || !told_.insert(name).second) continue;
    if (is_overruled) {
      log.say(fmt::format("-D{} cannot change {}, which sets that itself.", name, below->description()));
    } else {
      log.say(fmt::format("-D{} does nothing at {}: no CMake file uses it.", name,
                          short_id(tree.site().revision.id)));
    }
  }
}

}  // namespace bisect
