#include "src/run/run_context.h"

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/secrets.h"
#include "bisect/history/resolve.h"
#include "builders/halide/halide_toolchain.h"
#include "builders/registry.h"
#include "builders/releases.h"
#include "recipes/front_ends/front_end.h"
#include "recipes/front_ends/stand_in.h"
#include "recipes/load/load.h"
#include "recipes/run/make_recipe.h"
#include "src/hints/broken_commits.h"
#include "src/run/opened_files.h"
#include "src/run/users_build_choice.h"
#include "src/store/large_inputs.h"
#include "src/store/remote_results.h"

namespace bisect {
namespace {

constexpr std::uintmax_t largest_kept_script = 1 << 20;

// Every build serves all the recipes.
// Where the toolchains are a front end's own, that is simply the program under test.
bool searches_llvm(const Request& request) {
  if (!request.repository.empty()) return request.build.builder == "llvm";
  return request.releases || std::ranges::all_of(request.toolchains, [](const fs::path& prefix) {
           const fs::path bin = is_folder(prefix / "bin") ? prefix / "bin" : prefix;
           const auto programs = list_folder(bin);
           return is_file(bin / "llc") &&
                  std::ranges::none_of(programs, [](auto& file) { return front_end_of(file); });
         });
}

RecipeSpec as_it_runs(const RecipeSpec& stored, const Request& request, const Home& home) {
  RecipeSpec spec = with_large_inputs(stored, home);
  if (const std::string front_end = front_end_in(spec);
      !front_end.empty() && spec.script.empty() && searches_llvm(request))
    spec.front_end = front_end;
  return spec;
}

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

// A program may print a secret that it was given, without the name that tells what it is.
void learn_typed_secrets(const Request& request) {
  const BuildOptions& build = request.build;
  for (const Words& command : {{"sh", "-c", build.command}, build.cmake_options, build.configure_options})
    learn_secrets_in(command);
  const auto learn = [](const std::vector<Step>& steps) {
    for (const auto& step : steps) {
      learn_secrets_in(step.argv);
      learn_secrets_in(step.environment);
    }
  };
  for (const auto& recipe : request.recipes) {
    learn(recipe.setup);
    for (const auto& cell : recipe.cells) learn(cell.steps);
  }
}

}  // namespace

RunContext::RunContext(Request request, Invocation invocation, Home home, RunRecorder& recorder)
    : request(std::move(request)),
      invocation(std::move(invocation)),
      recorder(recorder),
      home_(std::move(home)) {
  learn_typed_secrets(this->request);
  for (const auto& spec : this->request.recipes) specs_.push_back(as_it_runs(spec, this->request, home_));
  home_.remove_abandoned_scratch();
  set_up();
}

void RunContext::set_up() {
  recorder.summary().recipes.assign(specs_.size(), {});
  for (size_t recipe = 0; recipe < specs_.size(); ++recipe) {
    recipes_.push_back(make_recipe(specs_[recipe]));
    start_record(recipe);
    if (invocation.fresh) recorder.store().forget_outcomes(recipes_.back()->key());
  }
  const RunOutcome before = recorder.store().run(recorder.run()).value().summary.outcome;
  if (invocation.fresh ||
      (invocation.repeats_command && before != RunOutcome::interrupted && before != RunOutcome::error))
    RemoteResults(recorder.store().database()).forget(recorder.run(), !invocation.fresh);
  if (invocation.fresh) recorder.summary().remedies.clear();
  auto served = recipes_;
  for (const auto& spec : request.companions) served.push_back(make_recipe(as_it_runs(spec, request, home_)));
  Needs needs = combined_needs(served);
  // A crash in Halide's LLVM is looked into with that LLVM's own tools.
  const bool looks_below = request.explain || request.task == Task::pass;
  if (looks_below && needs_halide(needs) && !request.repository.empty())
    needs.commands.insert(needs.commands.end(), {{"opt"}, {"llc"}});
  if (request.uses_releases()) {
    releases_.emplace(find_releases(request.releases, request.toolchains, needs, home_.cache));
    release_sides_.emplace(*releases_);
    line_ = std::make_unique<ReleaseLine>(releases_->revisions());
    for (const auto& release :
         request.repository.empty() ? releases_->revisions() : std::vector<Revision>{}) {
      const auto& folders = releases_->pick(release.id).toolchain.search_path;
      recorder.summary().installed[release.id].assign(folders.begin(), folders.end());
    }
  }
  if (request.repository.empty()) {
    make_probers();
  } else {
    open_repository(needs);
  }
  find_ends();
  if (!built_) return;
  Hasher setup;
  for (const auto& recipe : recipes_) setup.add(recipe->key());
  recorder.summary().setup = setup.add(built_->maker().configuration()).hex();
  users_ = open_users_build(request, pairings_.value().context(), *built_, toolchains(), home_, recorder);
  if (users_ && invocation.fresh) users_->forget();
  if (users_) make_probers();
}

void RunContext::start_record(size_t recipe) {
  record(recipe) = {.name = recipes_[recipe]->name(),
                    .reproducer = recipes_[recipe]->reproducer("", {}),
                    .metric = specs_[recipe].metric,
                    .variables = recipes_[recipe]->variables()};
  const std::string& script = specs_[recipe].script;
  if (!script.empty() && fs::file_size(script) <= largest_kept_script)
    record(recipe).script = read_file(script);
}

void RunContext::open_repository(const Needs& needs) {
  if (!is_folder(request.repository))
    throw MachineError("the repository {} has gone. Put it back to go on.", request.repository);
  const Repository repository(request.repository);
  for (const auto& [end, id] : {std::pair("good", request.good), {"bad", request.bad}}) {
    if (id.empty() || repository.rev_parse(id)) continue;
    throw UsageError(
        "the {} end, {}, is no longer in {}; its branch may have been force-pushed. Fetch that commit again, "
        "or start a "
        "new run with ends that are there.",
        end, short_id(id), request.repository);
  }
  const std::string tip =
      !request.tip.empty() && repository.rev_parse(request.tip) ? request.tip : main_line(repository);
  line_ = std::make_unique<CommitLine>(repository, tip);
  BuilderContext searched{request.build,  needs,
                          repository,     repository.commit(request.bad.empty() ? tip : request.bad),
                          home_.ccache(), home_.workspaces()};
  if (!request.good.empty()) searched.good_end = repository.commit(request.good);
  pairings_.emplace(searched);
  RunSummary& summary = recorder.summary();
  const LayerOption& layer = request.build.layer;
  summary.repository = request.repository;
  summary.layer = layer.folder + (layer.bad.empty() ? "" : "@" + layer.bad);
  summary.project_url = repository.web_address();
  summary.builder = request.build.builder;
  summary.is_inside = !request.build.pinned_by.empty();
  use_profile(std::nullopt);
}

// A search can try every release, so one that is not installed, or lacks a tool of the test, is left out.
void RunContext::find_ends_among_releases() {
  const InstalledToolchains& releases = releases_.value();
  const bool needs_no_ends =
      request.task == Task::search && std::ranges::all_of(specs_, [](const RecipeSpec& spec) {
        return spec.metric.empty() && !compares_output(spec);
      });
  const auto end = [&](const std::string& name) -> std::optional<Revision> {
    if (name.empty()) return std::nullopt;
    if (!needs_no_ends || !releases.lacks(name))
      return line_->revision(releases.pick(name).toolchain.revision);
    recorder.note(fmt::format("{} is not installed, so the search does without that end.", name));
    return std::nullopt;
  };
  bad = end(request.bad);
  const std::string beyond =
      bad && releases.lacks(request.good) ? releases.nearest_beyond(request.good, bad->id) : "";
  if (!beyond.empty())
    recorder.note(fmt::format("{} is not installed, so the good end is {}.", request.good, beyond));
  good = end(beyond.empty() ? request.good : beyond);
  if (request.task != Task::search || specs_.size() > 1) return;
  // A later good end still says that the fix is sought.
  if (needs_no_ends && good && !releases.pick(good->id).toolchain.missing.empty() &&
      (!bad || (good->id != bad->id && line_->oldest_first({good->id, bad->id}).front() == good->id))) {
    recorder.note(fmt::format("{} lacks a tool of the test, so the search does without that end.", good->id));
    good.reset();
  }
  std::vector<Revision> usable = releases.revisions();
  std::erase_if(usable, [&](const Revision& release) {
    const bool is_end = (good && good->id == release.id) || (bad && bad->id == release.id);
    return !is_end && !releases.pick(release.id).toolchain.missing.empty();
  });
  line_ = std::make_unique<ReleaseLine>(std::move(usable));
}

void RunContext::find_ends() {
  if (!built_) find_ends_among_releases();
  if (built_ && !request.bad.empty()) bad = line_->revision(request.bad);
  if (built_ && !request.good.empty()) good = line_->revision(request.good);
  recorder.summary().good = good ? good->id : "";
  recorder.summary().bad = bad ? bad->id : "";
  if (!good || !bad || request.task != Task::search) return;
  if (good->id == bad->id)
    throw UsageError("--good and --bad are both {}. Give two that behave differently.", bad->id);
  if (built_) common_ancestor(*line_->repository(), good->id, bad->id);
}

RunContext::Probing RunContext::probing_on(ToolchainSource& toolchains, Sides& sides, size_t recipe) {
  const Profile profile = toolchains.facts().profile;
  Probing probing{
      std::make_unique<LocalRunner>(recipes_[recipe], toolchains, sides, recorder,
                                    RunConditions{.scratch = home_.scratch(recorder.run()),
                                                  .libraries = home_.preloaded_libraries(),
                                                  .cache = home_.cache},
                                    request.timeout > 0 ? std::optional(request.timeout) : std::nullopt)};
  probing.local->on_outcome = [this, recipe](const Outcome& outcome) {
    keep_files_opened(outcome, recipe, recorder.run(), recorder.store(), files_kept_[recipe]);
    if (invocation.on_outcome) invocation.on_outcome(recipe, outcome);
  };
  if (invocation.make_remote_runner && profile != Profile::installed) {
    probing.remote = invocation.make_remote_runner(specs_[recipe], toolchains, recorder);
    probing.remote->limits = probing.local->limits;
  }
  probing.prober = std::make_unique<Prober>(
      recipes_[recipe], probing.remote ? *probing.remote : *probing.local, recorder,
      ProberSettings{
          recipe, profile, {.pattern = request.match, .any_failure = request.any_failure}, request.imported});
  return probing;
}

Prober& RunContext::release_prober(size_t recipe) {
  return *(on_releases_[recipe] = probing_on(releases_.value(), release_sides_.value(), recipe)).prober;
}

void RunContext::make_probers() {
  probing_.clear();
  std::vector<LocalRunner*> all;
  for (size_t recipe = 0; recipe < recipes_.size(); ++recipe)
    all.push_back(probing_.emplace_back(probing_on(toolchains(), sides(), recipe)).local.get());
  for (LocalRunner* runner : all) runner->others = all;
}

void RunContext::replace_recipe(size_t recipe, RecipeSpec replacement) {
  recipes_[recipe] = make_recipe(specs_[recipe] = std::move(replacement));
  steered_.erase(recipe);
  make_probers();
}

void RunContext::steer_with(size_t recipe, std::shared_ptr<const Recipe> quicker) {
  recipes_[recipe] = std::move(quicker);
  steered_.insert(recipe);
  make_probers();
}

bool RunContext::leave_quicker_recipe(size_t recipe, const std::string& reason) {
  if (!steered_.contains(recipe)) return false;
  recorder.note(reason + " So each probe runs the whole test from now on.");
  replace_recipe(recipe, specs_[recipe]);
  return true;
}

// One serves a single test, which is run many times and stopped halfway. A script may not take that well, and
// a metric would measure the difference. Without a bad end there is no failure to hold one against.
bool RunContext::wants_partial_builds() const {
  return builder()->facts().partial_builds != PartialBuilds::none &&
         pairings_.value().sees_searched_files() && request.task == Task::search && !request.bad.empty() &&
         !request.on_fleet && recipes_.size() == 1 && request.companions.empty() &&
         specs_[0].metric.empty() && !recipes_[0]->needs().checkout;
}

void RunContext::replace_builder(std::unique_ptr<Builder> builder) {
  RunSummary& summary = recorder.summary();
  const BuilderFacts& facts = builder->facts();
  summary.profile = facts.profile;
  summary.compiler = facts.compiler;
  const bool is_fresh = invocation.fresh && profiles_used_.insert(facts.profile).second;
  probing_.clear();
  sides_.reset();
  users_.reset();
  partial_.reset();
  built_.emplace(pairings_.value(), std::move(builder), request.carries, is_fresh, home_, recorder);
  summary.instructions = built_->maker().instructions();
  if (!request.archive.empty() && !request.on_fleet)
    built_->use_archive(request.archive, request.build, home_);
  built_->maker().edited_near = [this](const Revision& revision) {
    return paths_edited_near(revision, *line_);
  };
  if (wants_partial_builds()) partial_.emplace(*built_, *recipes_[0], is_fresh, home_, recorder);
  sides_.emplace(*built_, recorder, is_fresh);
  make_probers();
}

bool RunContext::leave_users_build(size_t recipe, const std::string& reason) {
  if (!users_) return false;
  note_unused_build(users_->folder(), reason, recorder);
  recorder.store().forget_probes(recorder.run(), recipe);
  users_.reset();
  make_probers();
  return true;
}

bool RunContext::leave_partial_builds(size_t recipe, const std::string& reason) {
  if (!partial_ || !partial_->take_in_more(reason)) return false;
  recorder.store().forget_probes(recorder.run(), recipe);
  make_probers();
  return true;
}

bool RunContext::compile_instead() try {
  BuilderContext context = pairings_.value().context();
  context.options = {.jobs = request.build.jobs};
  context.options.builder = choose_builder(context.options, context.repository, context.bad_end, false);
  replace_builder(make_builder(context));
  return true;
} catch (const UsageError&) {
  return false;
}

void RunContext::use_profile(std::optional<Profile> profile) {
  if (!pairings_) return;
  BuilderContext context = pairings_->context();
  if (profile) context.options.profile = profile;
  if (built_ && builder()->facts().profile == profile.value_or(first_profile_)) return;
  const bool is_first = !built_;
  replace_builder(make_builder(context));
  if (is_first) first_profile_ = builder()->facts().profile;
}

}  // namespace bisect
