// The user's own build as a source of toolchains: itself, and trees near enough to be built on top of it. All
// else is left to our own builder.
#pragma once

#include "builders/users/overlay.h"
#include "src/supply/built_toolchains.h"

namespace bisect {

class UsersToolchains : public ToolchainSource {
 public:
  // `next` is `own`, or partial builds in front of it. Throws UnusableBuild, as it does if the bad end cannot
  // be had from the folder.
  UsersToolchains(const fs::path& folder, const BuilderContext& context, BuiltToolchains& own,
                  ToolchainSource& next, const Home& home, RunRecorder& recorder);

  [[nodiscard]] const fs::path& folder() const { return folder_; }

  // Drops what earlier invocations have built on top of it.
  void forget();

  Supply supply(const ToolchainRequest& request) override;
  [[nodiscard]] SupplyFacts facts() const override;
  [[nodiscard]] Stock stock(const Revision& revision) const override;
  void discard() override { next_.discard(); }
  Altered with_carries(const Revision& revision) override { return own_.with_carries(revision); }
  git_repository* scratch_repository() override { return own_.scratch_repository(); }

 private:
  // False from the moment that the user's build has changed.
  [[nodiscard]] bool holds() const;

  [[nodiscard]] double seconds_for(const StepSet& outdated) const;
  std::optional<StepSet> steps_for(const ToolchainRequest& request);
  [[nodiscard]] Supply supply_at(const fs::path& root, const Revision& revision) const;
  std::optional<Supply> build_on_top(const ToolchainRequest& request, const StepSet& outdated);
  std::optional<Supply> find_or_build(const ToolchainRequest& request);

  fs::path folder_;
  Repository repository_;
  BuiltToolchains& own_;
  ToolchainSource& next_;
  RunRecorder& recorder_;
  UsersBuild build_;
  Overlay overlay_;
  std::string stamp_ = build_.stamp();
  std::map<std::string, BuildRecord> builds_;  // by tree
  std::string tree_as_built_;                  // "" if something has to be made again even for the bad end
  std::optional<std::pair<std::string, Supply>> last_;  // the tree that lies in the overlay
  double seconds_left_ = 0;
  bool has_own_build_ = false;
  mutable bool is_dropped_ = false;
};

}  // namespace bisect
