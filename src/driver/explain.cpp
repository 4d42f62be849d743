#include "src/driver/explain.h"

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/history/hunks.h"
#include "builders/releases.h"
#include "recipes/explain/variants.h"
#include "src/driver/pass_search.h"
#include "src/driver/reduction.h"
#include "src/driver/reproduction.h"

namespace bisect {
namespace {

constexpr size_t longest_diff = 20'000;

class Explainer {
 public:
  Explainer(Lab& lab, size_t recipe, const Revision& bad, const std::optional<Revision>& good)
      : lab_(lab), prober_(lab.prober(recipe)) {
    if (!lab.spec(recipe).script.empty())
      throw CannotExplain("A script has no steps to look into. Give the command.");
    if (prober_.is_flaky()) throw CannotExplain("The failure is flaky, so single runs cannot explain it.");
    specimen_ = {.criteria = prober_.criteria(),
                 .bad = hold(bad),
                 .time_limit = prober_.limits().limit(Patience::normal),
                 .scratch = prober_.scratch()};
    if (good) specimen_.good = hold(*good);
    for (const auto& cell : prober_.observe(bad).outcome.value().cells) {
      if (judge(cell, prober_.criteria()).verdict != Verdict::bad) continue;
      specimen_.usual_seconds = cell.seconds;
      specimen_.spec = only_cell(lab.spec(recipe), cell.name);
      specimen_.criteria.reference = {{cell.name, cell.failure.value()}};
      return;
    }
    throw CannotExplain("The failure was not seen at " + short_id(bad.id) + ".");
  }

  PassRecord pass() {
    lab_.journal().set_heading("looking for the pass");
    return find_pass(specimen_, lab_.journal());
  }

  // It can take an hour, so it is kept.
  ReductionRecord reduction() {
    lab_.journal().set_heading("");
    const std::string key =
        Hasher()
            .add(specimen_.bad.fingerprint)
            .add(specimen_.good ? specimen_.good->fingerprint : "")
            .add(specimen_.criteria.pattern + (specimen_.criteria.any_failure ? "+" : "-"))
            .hex();
    Store& store = lab_.journal().store();
    auto record = store.reduction(prober_.recipe().key(), key);
    if (!record)
      store.save_reduction(prober_.recipe().key(), key,
                           record.emplace(reduce_input(specimen_, reducers(), lab_.journal())));
    return *record;
  }

  // From the good toolchain's to the bad one's.
  [[nodiscard]] std::string output_diff(const std::optional<ReductionRecord>& reduced) const {
    RecipeSpec spec = reduced ? with_input(specimen_.spec, reduced->input, reduced->content) : specimen_.spec;
    const auto product = keep_product(spec);
    const auto output_of = [&](const Toolchain& toolchain) {
      std::string text;
      static_cast<void>(specimen_.run(spec, toolchain, [&](size_t step, const StepFiles& files) {
        if (step > product.first) return;
        const fs::path file =
            step < product.first || product.second.empty() ? files.output : files.folder / product.second;
        text = (is_file(file) ? read_file(file) : "") + (files.errors == file ? "" : read_file(files.errors));
      }));
      return text;
    };
    return shorten(unified_diff(output_of(specimen_.good.value()), output_of(specimen_.bad), "output"),
                   longest_diff);
  }

 private:
  Toolchain hold(const Revision& revision) {
    const Supply supply = lab_.timeline().supply(prober_.observe(revision).revision, false);
    const auto* toolchain = std::get_if<Toolchain>(&supply.product);
    if (toolchain == nullptr || toolchain->runs_in_checkout ||
        (!toolchain->lease && lab_.workshop() != nullptr))
      throw CannotExplain(
          "This builder's toolchains cannot be kept side by side, which looking below the commit needs.");
    return *toolchain;
  }

  // What one prints must suit both toolchains, and an older one's is the likelier to.
  [[nodiscard]] std::vector<fs::path> reducers() const {
    std::vector<fs::path> found;
    const auto add = [&](const Toolchain& toolchain) {
      const auto tool = toolchain.tools.find("llvm-reduce");
      if (tool != toolchain.tools.end() && !has(found, tool->second)) found.push_back(tool->second);
    };
    const bool good_is_older =
        specimen_.good && lab_.timeline().is_older(specimen_.good->revision, specimen_.bad.revision);
    if (good_is_older) add(*specimen_.good);
    add(specimen_.bad);
    const auto& installed = installed_llvm_releases();
    std::for_each(installed.rbegin(), installed.rend(),
                  [&](const Release& release) { add(release.toolchain); });
    return found;
  }

  Lab& lab_;
  Prober& prober_;
  Specimen specimen_;
};

// Among releases, one that passes is free to find.
std::optional<Revision> good_for_reducing(Lab& lab, size_t recipe, const Revision& bad) {
  if (lab.good() || lab.workshop() != nullptr) return lab.good();
  for (const auto& line :
       {lab.timeline().before(bad, Timeline::all), lab.timeline().after(bad, Timeline::all)}) {
    for (const auto& release : line) {
      if (lab.prober(recipe).probe(release) == Verdict::good) return release;
    }
  }
  return std::nullopt;
}

}  // namespace

void explain_bad_end(Lab& lab, size_t recipe, Task task) try {
  const auto bad = reproduce(lab, recipe, Find::implied);
  if (!bad) return;
  RecipeRecord& record = lab.record(recipe);
  const auto good = task == Task::reduce ? good_for_reducing(lab, recipe, *bad) : std::nullopt;
  if (good && lab.prober(recipe).probe(*good) != Verdict::good) {
    record.outcome = RunOutcome::not_reproduced;
    record.message = fmt::format("The good end, {}, does not pass. Give another --good.", short_id(good->id));
    return;
  }
  Explainer explainer(lab, recipe, *bad, good);
  if (task == Task::pass) record.explained.pass = explainer.pass();
  if (task == Task::reduce) record.explained.reduced = explainer.reduction();
  record.outcome = RunOutcome::checked;
} catch (const CannotExplain& reason) {
  throw UsageError("{}", reason.what());
}

void explain_findings(Lab& lab, size_t recipe) {
  const auto attempt = [&](const std::function<void()>& part) {
    try {
      part();
    } catch (const CannotExplain& reason) {
      lab.journal().note(reason.what());
    }
    lab.journal().save();
  };
  for (FindingRecord& record : lab.record(recipe).findings) {
    const Finding& finding = record.finding;
    if (finding.revision.empty()) continue;
    const bool is_cause = finding.kind == FindingKind::cause;
    attempt([&] {
      Explainer explainer(lab, recipe, lab.revision(is_cause ? finding.revision : finding.previous),
                          lab.revision(is_cause ? finding.previous : finding.revision));
      attempt([&] { record.explained.pass = explainer.pass(); });
      attempt([&] { record.explained.reduced = explainer.reduction(); });
      record.explained.output_diff = explainer.output_diff(record.explained.reduced);
    });
  }
}

}  // namespace bisect
