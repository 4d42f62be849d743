#include "src/explain/isolated_recipe.h"

#include "bisect/base/hash.h"

namespace bisect {

IsolatedRecipe::IsolatedRecipe(std::shared_ptr<const Recipe> whole, FailingCase failing, RunRecorder& log)
    : whole_(std::move(whole)),
      failing_(std::move(failing)),
      test_(failing_, log),
      isolated_(isolate(test_).bad) {}

Words IsolatedRecipe::files() const {
  Words names;
  for (const Unit& unit : isolated_) names.push_back(unit.is_link ? "the link of " + unit.file : unit.file);
  return names;
}

std::string IsolatedRecipe::key() const {
  return Hasher().add(whole_->key()).add(failing_.good.value().fingerprint).add_all(files()).hex();
}

Outcome IsolatedRecipe::run(const Toolchain& toolchain, const RunConditions& conditions) const {
  // A caller with variables of its own wants to watch the toolchain itself.
  if (conditions.is_for_proof || conditions.environment.contains("BISECT_WRITABLE"))
    return whole_->run(toolchain, conditions);
  test_.compilers.replace_bad(toolchain);
  test_.compilers.set({.is_bad = false, .others = isolated_});
  RunConditions switched = conditions;
  switched.environment.merge(test_.compilers.variables());
  return whole_->run(test_.compilers.toolchain(), switched);
}

}  // namespace bisect
