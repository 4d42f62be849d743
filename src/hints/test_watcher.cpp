#include "src/hints/test_watcher.h"

#include "recipes/explain/products.h"
#include "src/hints/output_difference.h"

namespace bisect {

TracedRun traced_run(LocalRunner& runner, const Supply& supply, double time_limit) {
  const ScratchFolder folder(runner.conditions().scratch);
  const FunctionTrace trace(folder.path(), std::get<Toolchain>(supply.product).root);
  if (trace.environment().empty()) return {};
  runner.run_recipe_on(supply, time_limit, trace.environment());
  return trace.read();
}

OutputDifference compare_outputs(const RecipeSpec& spec, const Toolchain& good, const Toolchain& bad,
                                 RunConditions conditions, double time_limit) {
  const fs::path scratch = conditions.scratch;
  conditions.time_limit = time_limit;
  conditions.is_variant = true;
  const auto text = [&](const auto& make, const Toolchain& toolchain) {
    const ScratchFolder folder(scratch);
    conditions.scratch = folder.path();
    return make(spec, toolchain, conditions);
  };
  return {names_that_differ(text(product_of, good), text(product_of, bad)),
          first_pass_that_differs(text(code_after_each_pass, good), text(code_after_each_pass, bad))};
}

}  // namespace bisect
