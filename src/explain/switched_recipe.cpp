#include "src/explain/switched_recipe.h"

#include "bisect/base/hash.h"
#include "src/explain/switch_files.h"

namespace bisect {

std::string SwitchedRecipe::key() const {
  return Hasher().add(whole_->key()).add(good_).add(to_blob(plan_)).hex();
}

Outcome SwitchedRecipe::run(const Toolchain& toolchain, const RunConditions& conditions) const {
  // A caller with variables of its own wants to watch the toolchain itself.
  if (conditions.is_for_proof || conditions.environment.contains("BISECT_WRITABLE"))
    return whole_->run(toolchain, conditions);
  compilers_->set_bad(toolchain);
  compilers_->set(plan_);
  RunConditions switched = conditions;
  switched.environment.merge(compilers_->variables());
  return whole_->run(compilers_->toolchain(), switched);
}

}  // namespace bisect
