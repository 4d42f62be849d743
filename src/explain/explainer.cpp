#include "src/explain/explainer.h"

#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/history/hunks.h"
#include "builders/llvm/llvm_releases.h"
#include "recipes/explain/products.h"
#include "recipes/explain/variants.h"

namespace bisect {
namespace {

constexpr size_t longest_diff = 20'000;

}  // namespace

Explainer::Explainer(const RecipeSpec& spec, const Revision& bad, const std::optional<Revision>& good,
                     bool good_is_older, Prober& prober, ToolchainSource& toolchains,
                     const RunConditions& conditions, RunRecorder& recorder)
    : recipe_key_(prober.recipe().key()), good_is_older_(good_is_older), recorder_(recorder) {
  if (!spec.script.empty()) throw CannotExplain("A script has no steps to look into. Give the command.");
  if (prober.is_flaky()) throw CannotExplain("The failure is flaky, so single runs cannot explain it.");
  const auto hold = [&](const Revision& revision) {
    const Supply supply = toolchains.supply({prober.observe({revision}).revision});
    const auto* toolchain = std::get_if<Toolchain>(&supply.product);
    if (toolchain == nullptr || !toolchains.stock(prober.seen(revision).revision).is_kept)
      throw CannotExplain(
          "This builder's toolchains cannot be kept side by side, which looking below the commit needs.");
    return *toolchain;
  };
  failing_.criteria = prober.criteria();
  failing_.bad = hold(bad);
  failing_.time_limit = prober.runner().limits.limit(Patience::normal);
  failing_.scratch = conditions.scratch;
  failing_.libraries = conditions.libraries;
  if (good) failing_.good = hold(*good);
  for (const auto& cell : telling_run(prober.seen(bad), prober.criteria()).cells) {
    if (judge(cell, prober.criteria()).verdict != Verdict::bad) continue;
    failing_.usual_seconds = cell.seconds;
    failing_.spec = only_cell(spec, cell.name);
    failing_.spec.test.name.clear();  // lit has already said that the test applies
    failing_.criteria.reference = {{cell.name, failure_in(cell, prober.criteria()).value()}};
    return;
  }
  throw CannotExplain("The failure was not seen at " + short_id(bad.id) + ".");
}

PassRecord Explainer::pass() {
  recorder_.set_heading("looking for the pass");
  return find_pass(failing_, recorder_);
}

ReductionRecord Explainer::reduction() {
  recorder_.set_heading("reducing the input");
  const std::string key = Hasher()
                              .add(failing_.bad.fingerprint)
                              .add(failing_.good ? failing_.good->fingerprint : "")
                              .add(failing_.criteria.pattern + (failing_.criteria.any_failure ? "+" : "-"))
                              .hex();
  Store& store = recorder_.store();
  auto record = store.reduction(recipe_key_, key);
  if (record) return *record;
  record = reduce_input(failing_, reducers(reducer_for(reducible_input(failing_.spec))), recorder_);
  store.save_reduction(recipe_key_, key, *record);
  return *record;
}

std::string Explainer::output_diff(const std::optional<ReductionRecord>& reduced) const {
  const RecipeSpec spec =
      reduced ? with_input(failing_.spec, reduced->input, reduced->content) : failing_.spec;
  const auto output_of = [&](const Toolchain& toolchain) {
    const ScratchFolder folder(failing_.scratch);
    return product_of(spec, toolchain, failing_.conditions_in(folder));
  };
  return shorten(unified_diff(output_of(failing_.good.value()), output_of(failing_.bad), "output"),
                 longest_diff);
}

// What one prints must suit both toolchains, and an older one's is the likelier to.
std::vector<fs::path> Explainer::reducers(const std::string& tool) const {
  std::vector<fs::path> found;
  if (const auto program = tool == "cvise" ? find_program(tool) : std::nullopt) return {*program};
  const auto add = [&](const Toolchain& toolchain) {
    const auto own = toolchain.tools.find(tool);
    if (own != toolchain.tools.end() && !has(found, own->second)) found.push_back(own->second);
  };
  if (failing_.good && good_is_older_) add(*failing_.good);
  add(failing_.bad);
  const auto& installed = installed_llvm_releases();
  std::for_each(installed.rbegin(), installed.rend(),
                [&](const Release& release) { add(release.toolchain); });
  return found;
}

}  // namespace bisect
