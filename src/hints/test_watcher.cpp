#include "src/hints/test_watcher.h"

#include "recipes/explain/products.h"
#include "src/hints/output_difference.h"

namespace bisect {

namespace {

// It does nothing if the revision does not build.
void with_toolchain(LocalRunner& runner, const Revision& revision,
                    const std::function<void(const Supply&)>& use) {
  const Supply supply = runner.toolchains().supply({.revision = revision, .use = use});
  if (!supply.is_partial && std::holds_alternative<Toolchain>(supply.product)) use(supply);
}

}  // namespace

TracedRun traced_run(LocalRunner& runner, const Revision& revision, double time_limit) {
  TracedRun run;
  with_toolchain(runner, revision, [&](const Supply& supply) {
    const ScratchFolder folder(runner.conditions().scratch);
    const FunctionTrace trace(folder.path(), std::get<Toolchain>(supply.product).root);
    if (trace.environment().empty()) return;
    runner.run_recipe_on(supply, time_limit, trace.environment());
    run = trace.read();
  });
  return run;
}

OutputDifference compare_outputs(LocalRunner& runner, const RecipeSpec& spec, const Revision& good,
                                 const Revision& bad, double time_limit) {
  RunConditions conditions = runner.conditions();
  conditions.time_limit = time_limit;
  conditions.is_variant = true;
  const auto text = [&](const auto& make, const Revision& revision) {
    std::string made;
    with_toolchain(runner, revision, [&](const Supply& supply) {
      const ScratchFolder folder(runner.conditions().scratch);
      conditions.scratch = folder.path();
      made = make(spec, std::get<Toolchain>(supply.product), conditions);
    });
    return made;
  };
  return {names_that_differ(text(product_of, good), text(product_of, bad)),
          first_pass_that_differs(text(code_after_each_pass, good), text(code_after_each_pass, bad))};
}

}  // namespace bisect
