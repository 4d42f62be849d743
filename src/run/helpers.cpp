#include "src/run/helpers.h"

namespace bisect {
namespace {

struct HelperNeeded {
  size_t recipe;
  Words command;
};

}  // namespace

void with_helpers(Request request, Invocation& invocation, RunRecorder& recorder,
                  const std::function<void(const Request&)>& run) {
  invocation.on_outcome = [&](size_t recipe, const Outcome& outcome) {
    for (const Cell& cell : outcome.cells) {
      if (!cell.helper.empty() && !has(request.recipes.at(recipe).inner_commands, Words{cell.helper}))
        throw HelperNeeded{recipe, {cell.helper}};
    }
  };
  while (true) {
    try {
      return run(request);
    } catch (const HelperNeeded& needed) {
      recorder.note("The test starts " + needed.command[0] + ", so that is built too.");
      request.recipes[needed.recipe].inner_commands.push_back(needed.command);
      recorder.store().save_request(recorder.run(), request.to_bytes());
    }
  }
}

}  // namespace bisect
