// The parts that one invocation is put together from. Only this folder and the commands above it know of it;
// the searches are handed the parts that they use.
#pragma once

#include "src/probe/local_runner.h"
#include "src/run/request.h"
#include "src/supply/built_toolchains.h"
#include "src/supply/installed_toolchains.h"
#include "src/supply/partial_toolchains.h"
#include "src/supply/users_toolchains.h"

namespace bisect {

// How one invocation goes about a request.
struct Invocation {
  bool dry_run = false;
  bool fresh = false;            // build and test again what earlier runs have
  bool repeats_command = false;  // a finished run on a fleet is then verified again
  bool resumes = false;          // the run was stopped on its way, and what it has tested is not tested twice
  size_t width = 1;              // how many probes can run at once

  // For a search inside a bump: what the bump's proof has shown to fail.
  std::optional<Criteria> proven_failure;

  // It is called whenever the store has a new lead for the run, or has lost one.
  std::function<void()> on_lead;

  // It is called once the store has a recipe's findings, if they are still to be explained.
  std::function<void(size_t recipe)> on_findings;

  // It hears of each outcome of a recipe, new or remembered.
  std::function<void(size_t recipe, const Outcome&)> on_outcome;

  // For a run on a fleet: what runs a recipe's probes on commits.
  std::function<std::unique_ptr<ProbeRunner>(const RecipeSpec&, const ToolchainSource&, RunRecorder&)>
      make_remote_runner;
};

class RunContext {
 public:
  // Throws UsageError for whatever can be seen to be wrong before a build.
  RunContext(Request request, Invocation invocation, Home home, RunRecorder& recorder);

  const Request request;
  const Invocation invocation;
  RunRecorder& recorder;
  std::optional<Revision> good;
  std::optional<Revision> bad;
  std::set<size_t> tried_isolating;  // recipes

  // Those of the commits if there is a repository, and else those of the releases.
  [[nodiscard]] const RevisionLine& line() const { return *line_; }
  [[nodiscard]] ToolchainSource& toolchains() {
    if (users_) return *users_;
    if (partial_) return *partial_;
    return built_ ? static_cast<ToolchainSource&>(*built_) : releases_.value();
  }

  // Each is null if the request has none.
  [[nodiscard]] const Builder* builder() const { return built_ ? &built_->builder() : nullptr; }
  [[nodiscard]] BuiltToolchains* own_builds() { return built_ ? &*built_ : nullptr; }
  [[nodiscard]] PartialToolchains* partial_builds() { return partial_ ? &*partial_ : nullptr; }
  [[nodiscard]] Sides& sides() { return built_ ? sides_.value() : release_sides_.value(); }
  [[nodiscard]] const InstalledToolchains* releases() const { return releases_ ? &*releases_ : nullptr; }

  [[nodiscard]] const RecipeSpec& spec(size_t recipe) const { return specs_[recipe]; }
  [[nodiscard]] std::shared_ptr<const Recipe> recipe(size_t number) const { return recipes_[number]; }
  [[nodiscard]] RecipeRecord& record(size_t recipe) const { return recorder.summary().recipes[recipe]; }

  // These are valid until a recipe or the builder is replaced.
  [[nodiscard]] LocalRunner& runner(size_t recipe) const { return *probing_[recipe].local; }
  [[nodiscard]] Prober& prober(size_t recipe) const { return *probing_[recipe].prober; }
  Prober& release_prober(size_t recipe);

  // Empties the record, for a search that starts or starts again.
  void start_record(size_t recipe);

  void replace_recipe(size_t recipe, RecipeSpec replacement);

  // The probes run `quicker`, until the recipe is replaced.
  void steer_with(size_t recipe, std::shared_ptr<const Recipe> quicker);

  // False if they do not. Otherwise the search must then start again.
  bool leave_quicker_recipe(size_t recipe, const std::string& reason);

  void replace_builder(std::unique_ptr<Builder> builder);

  // From fetched binaries to the builder that the repository would get. False if it has none.
  bool compile_instead();

  // False if the search does not use one. Otherwise it must then start again.
  bool leave_users_build(size_t recipe, const std::string& reason);

  // Likewise.
  bool leave_partial_builds(size_t recipe, const std::string& reason);

  // Without a profile, it returns to the builder of the request.
  void use_profile(std::optional<Profile> profile);

 private:
  struct Probing {
    std::unique_ptr<LocalRunner> local;
    std::unique_ptr<ProbeRunner> remote;
    std::unique_ptr<Prober> prober;
  };

  void set_up();
  void open_repository(const Needs& needs);
  void find_ends();
  void find_ends_among_releases();
  Probing probing_on(ToolchainSource& toolchains, Sides& sides, size_t recipe);
  void make_probers();
  [[nodiscard]] bool wants_partial_builds() const;

  Home home_;
  std::vector<RecipeSpec> specs_;
  std::vector<std::shared_ptr<const Recipe>> recipes_;
  std::optional<Pairings> pairings_;
  std::unique_ptr<RevisionLine> line_;
  std::optional<BuiltToolchains> built_;
  std::optional<PartialToolchains> partial_;  // in front of those
  std::unique_ptr<UsersToolchains> users_;    // in front of both
  std::optional<InstalledToolchains> releases_;
  std::optional<Sides> sides_;
  std::optional<Sides> release_sides_;
  std::vector<Probing> probing_;
  std::map<size_t, Probing> on_releases_;
  std::map<size_t, std::set<std::string>> files_kept_;
  std::set<size_t> steered_;  // recipes
  std::set<Profile> profiles_used_;
  Profile first_profile_ = Profile::none;
};

}  // namespace bisect
