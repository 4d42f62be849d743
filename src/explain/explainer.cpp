#include "src/explain/explainer.h"

#include <fmt/format.h>

#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/history/hunks.h"
#include "builders/halide/halide_toolchain.h"
#include "builders/llvm/llvm_releases.h"
#include "builders/partial/symbols.h"
#include "recipes/explain/products.h"
#include "recipes/explain/variants.h"
#include "src/explain/halide_module.h"
#include "src/explain/sanitizers.h"

namespace bisect {
namespace {

constexpr size_t longest_diff = 20'000;

IsolationRecord record_of(const std::set<Unit>& isolated, const std::vector<Unit>& all) {
  IsolationRecord record;
  std::set<std::string> compiled;
  for (const Unit& unit : all) {
    if (!unit.is_link && !unit.file.empty()) compiled.insert(unit.file);
    Words& names = unit.is_link ? record.links : record.files;
    if (isolated.contains(unit) && !unit.file.empty() && !has(names, unit.file)) names.push_back(unit.file);
  }
  record.among = compiled.size();
  return record;
}

}  // namespace

Explainer::Explainer(const RecipeSpec& spec, const Revision& bad, const std::optional<Revision>& good,
                     bool good_is_older, Prober& prober, ToolchainSource& toolchains,
                     const RunConditions& conditions, RunRecorder& recorder)
    : recipe_key_(prober.recipe().key()), good_is_older_(good_is_older), recorder_(recorder) {
  if (!spec.script.empty()) throw CannotExplain("A script has no steps to look into. Give the command.");
  if (prober.is_flaky()) throw CannotExplain("The failure is flaky, so single runs cannot explain it.");
  const auto hold = [&](const Revision& revision) {
    // It may have been tested with what the user carries.
    const Observation* seen = prober.recall(revision);
    const Revision& tree = seen == nullptr ? revision : seen->revision;
    const Supply supply = toolchains.supply({tree});
    const auto* toolchain = std::get_if<Toolchain>(&supply.product);
    if (toolchain == nullptr || !toolchains.stock(tree).is_kept)
      throw CannotExplain(
          "This builder's toolchains cannot be kept side by side, which looking below the commit needs.");
    return *toolchain;
  };
  failing_.criteria = prober.criteria();
  failing_.bad = hold(bad);
  failing_.time_limit = prober.runner().limits.limit(prober.patience_for(Patience::normal));
  failing_.scratch = conditions.scratch;
  failing_.libraries = conditions.libraries;
  if (good) failing_.good = hold(*good);
  if (spec.metric.empty()) {
    take_failure(spec, prober.observe({bad}));
  } else {
    take_metric(spec, prober.observe({good.value()}), prober.observe({bad}));
  }
  failing_.spec.test.name.clear();  // lit has already said that the test applies
}

void Explainer::take_failure(const RecipeSpec& spec, const Observation& bad) {
  const Criteria criteria = failing_.criteria;
  for (const auto& cell : telling_run(bad, criteria).cells) {
    if (judge(cell, criteria).verdict != Verdict::bad) continue;
    failing_.usual_seconds = cell.seconds;
    failing_.spec = only_cell(spec, cell.name);
    failing_.criteria.reference = {{cell.name, failure_in(cell, criteria).value()}};
    return;
  }
  throw CannotExplain("The failure was not seen at " + short_id(bad.revision.id) + ".");
}

void Explainer::take_metric(const RecipeSpec& spec, const Observation& good, const Observation& bad) {
  failing_.spec = spec;
  const auto value_at = [&](const Observation& seen, const Toolchain& toolchain) {
    const auto value = seen.runs.empty() ? std::nullopt : seen.runs[0].metric(spec.metric);
    if (!value)
      throw CannotExplain(
          fmt::format("The test gives no {} at {}.", spec.metric, short_id(seen.revision.id)));
    if (failing_.run(spec, toolchain).metric(spec.metric) != value)
      throw CannotExplain(spec.metric + " varies from run to run, so single runs cannot explain it.");
    return *value;
  };
  failing_.metric = {.before = value_at(good, failing_.good.value()), .after = value_at(bad, failing_.bad)};
  if (failing_.metric.before == failing_.metric.after)
    throw CannotExplain(
        fmt::format("{} is {} at both ends.", spec.metric, format_number(failing_.metric.after)));
}

const SwitchedCase& Explainer::switched() {
  if (switched_) return *switched_;
  if (failing_.bad.tools.contains(halide_compiler) && failing_.failure().is_breakdown())
    failing_ = case_of_halide_module(failing_);
  return switched_.emplace(failing_, recorder_, used_switch);
}

// Empty if they cannot be told. The pass can be looked for all the same.
Isolation Explainer::isolated_units() {
  const SwitchedCase& test = switched();
  if (!failing_.good) return {};
  try {
    return isolate(test);
  } catch (const CannotExplain& reason) {
    recorder_.note(reason.what());
    return {};
  }
}

void Explainer::find_pass(Explained& explained) {
  recorder_.set_heading("looking for the file");
  const Isolation isolation = isolated_units();
  const std::set<Unit>& isolated = isolation.bad;
  const SwitchedCase& test = switched();
  const std::vector<Unit> all = units_of(test.calls);
  if (!isolated.empty()) explained.isolated = record_of(isolation.at_fault, all);

  recorder_.set_heading("looking for the pass");
  FoundPass found;
  test.search([&] {
    const JobList broken = jobs_that_break(test);
    compiler_breaks_ = !broken.jobs.empty();
    if (compiler_breaks_) {
      found = find_pass_of_crash(test, broken);
    } else if (isolated.empty()) {
      found = bisect::find_pass(test, {}, {all.begin(), all.end()});
    } else {
      found = bisect::find_pass(test, {.is_bad = false, .others = isolated}, isolated);
    }
  });
  explained.pass = found.record;
  if (explained.isolated) explained.isolated->function = demangled(found.function);
  add_reproducer(found, explained);
}

void Explainer::add_reproducer(const FoundPass& found, Explained& explained) {
  const auto reproducer = make_reproducer(switched(), found);
  if (!reproducer) return;
  explained.reproducer = reproducer->record;
  explained.exposed = is_only_exposed(failing_, *reproducer);
}

void Explainer::check_exposure(Explained& explained) {
  recorder_.set_heading("caused, or only exposed");
  const SwitchedCase& test = switched();
  std::optional<FoundPass> found;
  test.search([&] {
    const JobList broken = jobs_that_break(test);
    found = broken.jobs.empty() ? std::nullopt : std::optional(find_pass_of_crash(test, broken));
  });
  if (!found) return;
  add_reproducer(*found, explained);
  if (explained.exposed != true) explained.reproducer.reset();
}

void Explainer::check_program(Explained& explained) {
  const auto links = [](const CallRecord& call) { return call.unit.is_link && call.call.is_driver(); };
  if (!switched_ || compiler_breaks_ || !failing_.spec.metric.empty() ||
      std::ranges::none_of(switched_->calls, links))
    return;
  recorder_.set_heading("checking the program");
  explained.undefined_behaviour = look_for_undefined_behaviour(
      failing_, explained.isolated ? explained.isolated->files : Words{}, recorder_);
}

void Explainer::reduce(Explained& explained) {
  if (!failing_.spec.metric.empty()) return;
  if (!reducible_input(failing_.spec).empty()) {
    explained.reduced = reduction_of(failing_);
    return;
  }
  if (!explained.pass && failing_.failure().is_breakdown()) find_pass(explained);
  if (!explained.reproducer || !explained.reproducer->fails) return;
  FailingCase alone = case_of(failing_, *explained.reproducer);
  if (alone.good && alone.verdict(alone.spec, *alone.good) != Verdict::good) alone.good.reset();
  explained.reduced = reduction_of(alone);
  // The report says that the good side fails on the reproducer, which must stay true.
  const RecipeSpec smaller = with_input(alone.spec, explained.reduced->input, explained.reduced->content);
  if (explained.exposed != true || alone.verdict(smaller, failing_.good.value()) == Verdict::bad)
    explained.reproducer->content = explained.reduced->content;
}

ReductionRecord Explainer::reduction_of(const FailingCase& failing) {
  recorder_.set_heading("reducing the input");
  const std::string key = Hasher()
                              .add(failing.bad.fingerprint)
                              .add(failing.good ? failing.good->fingerprint : "")
                              .add(failing.criteria.pattern + (failing.criteria.any_failure ? "+" : "-"))
                              .add(failing.spec.inputs.at(reducible_input(failing.spec)))
                              .hex();
  Store& store = recorder_.store();
  auto record = store.reduction(recipe_key_, key);
  if (record) return *record;
  record = reduce_input(failing, reducers(reducer_for(reducible_input(failing.spec))), recorder_);
  store.save_reduction(recipe_key_, key, *record);
  return *record;
}

std::string Explainer::output_diff(const std::optional<ReductionRecord>& reduced) const {
  if (!failing_.good) return "";
  const RecipeSpec spec = reduced && failing_.spec.inputs.contains(reduced->input)
                              ? with_input(failing_.spec, reduced->input, reduced->content)
                              : failing_.spec;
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
