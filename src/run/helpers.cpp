#include "src/run/helpers.h"

#include "builders/common/programs_under_test.h"

namespace bisect {

bool add_helper(const Outcome& outcome, RecipeSpec& recipe, RunRecorder& recorder) {
  for (const Cell& cell : outcome.cells) {
    if (cell.helper.empty() || has(recipe.inner_commands, helper_command(cell.helper))) continue;
    recorder.note("The test starts " + cell.helper + ", so that is built too.");
    recipe.inner_commands.push_back(helper_command(cell.helper));
    return true;
  }
  return false;
}

void with_helpers(Request request, Invocation invocation, RunRecorder& recorder,
                  const std::function<void(const Request&, Invocation&)>& work) {
  struct HelperAdded {};
  invocation.on_outcome = [&](size_t recipe, const Outcome& outcome) {
    if (add_helper(outcome, request.recipes.at(recipe), recorder)) throw HelperAdded();
  };
  while (true) {
    try {
      return work(request, invocation);
    } catch (const HelperAdded&) {
      recorder.store().save_request(recorder.run(), request.to_bytes());
    }
  }
}

}  // namespace bisect
