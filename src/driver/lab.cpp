#include "src/driver/lab.h"

#include "bisect/base/error.h"
#include "bisect/history/resolve.h"
#include "builders/registry.h"
#include "recipes/run/make_recipe.h"

namespace bisect {
namespace {

constexpr std::uintmax_t largest_kept_script = 1 << 20;

// Every build serves all the recipes.
Needs combined_needs(const std::vector<std::shared_ptr<const Recipe>>& recipes) {
  Needs all;
  for (const auto& recipe : recipes) {
    Needs needs = recipe->needs();
    all.commands.insert(all.commands.end(), needs.commands.begin(), needs.commands.end());
    all.programs.merge(needs.programs);
    all.subjects.merge(needs.subjects);
    all.settings.merge(needs.settings);
    append(all.inputs, needs.inputs);
    all.checkout |= needs.checkout;
  }
  return all;
}

}  // namespace

Lab::Lab(const Request& request, const Home& home, fs::path scratch, Journal& journal, bool fresh)
    : request_(request), scratch_(std::move(scratch)), journal_(journal), specs_(request.recipes) {
  journal.summary().recipes.clear();
  for (const auto& spec : request.recipes) {
    const auto& recipe = recipes_.emplace_back(make_recipe(spec));
    journal.summary().recipes.push_back({.name = recipe->name(), .reproducer = recipe->reproducer("")});
    if (!spec.script.empty() && fs::file_size(spec.script) <= largest_kept_script)
      journal.summary().recipes.back().script = read_file(spec.script);
    if (fresh) journal.store().forget_outcomes(recipe->key());
  }
  auto served = recipes_;
  for (const auto& spec : request.companions) served.push_back(make_recipe(spec));
  const Needs needs = combined_needs(served);
  if (request.uses_releases())
    releases_ = std::make_unique<ReleaseTimeline>(
        find_releases(request.releases, request.toolchains, needs, home.cache));
  if (!request.repository.empty()) set_up_workshop(needs, home);
  if (fresh && workshop_) workshop_->forget_builds();
  if (fresh) ErrandStore(journal.store().database()).forget(journal.run());
  find_ends();
  make_probers();
}

void Lab::set_up_workshop(const Needs& needs, const Home& home) {
  if (!is_folder(request_.repository))
    throw MachineError("the repository {} has gone. Put it back to go on.", request_.repository);
  const Repository repository(request_.repository);
  const Revision bad = repository.commit(request_.bad.empty() ? request_.tip : request_.bad);
  const BuilderContext& context = builder_context_.emplace(
      BuilderContext{request_.build, needs, repository, bad, home.ccache(), home.workspaces()});
  workshop_ =
      std::make_unique<Workshop>(repository, request_.tip.empty() ? main_line(repository) : request_.tip,
                                 make_builder(context), home, journal_);
  workshop_->carry(request_.carries);
  journal_.summary().repository = request_.repository;
  const LayerOption& layer = request_.build.layer;
  journal_.summary().layer = layer.folder + (layer.bad.empty() ? "" : "@" + layer.bad);
  journal_.summary().project_url = repository.web_address();
  if (!request_.build.command.empty()) journal_.summary().instructions = {request_.build.command};
  journal_.summary().builder = request_.build.builder;
}

void Lab::find_ends() {
  const auto end = [&](const std::string& name) -> std::optional<Revision> {
    if (name.empty()) return std::nullopt;
    return revision(name);
  };
  good_ = end(request_.good);
  bad_ = end(request_.bad);
  journal_.summary().good = good_ ? good_->id : "";
  journal_.summary().bad = bad_ ? bad_->id : "";
  if (!good_ || !bad_ || request_.task != Task::search) return;
  if (good_->id == bad_->id)
    throw UsageError("--good and --bad are both {}. Give two that behave differently.", bad_->id);
  if (workshop_) common_ancestor(workshop_->repository(), good_->id, bad_->id);
}

Timeline& Lab::timeline() const { return workshop_ ? static_cast<Timeline&>(*workshop_) : *releases_; }

Bench Lab::bench(size_t recipe) const {
  return {timeline(), workshop(), prober(recipe), journal_, record(recipe), request_.strategy, fleet_size_};
}

std::unique_ptr<Prober> Lab::prober_on(Timeline& timeline, size_t recipe) const {
  ProberSettings settings{recipe,
                          scratch_,
                          request_.timeout > 0 ? std::optional(request_.timeout) : std::nullopt,
                          {.pattern = request_.match, .any_failure = request_.any_failure},
                          request_.imported};
  if (request_.on_fleet && &timeline == workshop_.get()) {
    const std::string setup = errand(recipe).setup();
    settings.from_fleet.emplace();
    for (auto& result : ErrandStore(journal_.store().database()).results(journal_.run())) {
      if (result.setup == setup) settings.from_fleet->emplace(result.revision, result);
    }
  }
  return std::make_unique<Prober>(recipes_[recipe], timeline, journal_, settings);
}

void Lab::make_probers() {
  probers_.clear();
  std::vector<Prober*> all;
  for (size_t recipe = 0; recipe < recipes_.size(); ++recipe)
    all.push_back(probers_.emplace_back(prober_on(timeline(), recipe)).get());
  for (Prober* prober : all) prober->share_builds_with(all);
}

void Lab::replace_recipe(size_t recipe, RecipeSpec replacement) {
  recipes_[recipe] = make_recipe(specs_[recipe] = std::move(replacement));
  make_probers();
}

void Lab::replace_builder(std::unique_ptr<Builder> builder) {
  workshop_->use(std::move(builder));
  builder_replaced_ = true;
  make_probers();
}

void Lab::restore_builder() {
  if (builder_replaced_) replace_builder(make_builder(builder_context_.value()));
  builder_replaced_ = false;
}

}  // namespace bisect
