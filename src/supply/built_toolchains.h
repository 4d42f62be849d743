// The toolchains of commits, tried in order of cost: the store, the last build where it lies, a shared store,
// an archive, and then an incremental build.
#pragma once

#include "builders/common/toolchain_store.h"
#include "builders/revision_builder.h"
#include "src/store/home.h"
#include "src/store/run_recorder.h"
#include "src/supply/archived_toolchains.h"
#include "src/supply/toolchain_source.h"

namespace bisect {

class BuiltToolchains : public ToolchainSource {
 public:
  // With `is_fresh`, it uses nothing that an earlier invocation has built.
  BuiltToolchains(const Pairings& pairings, std::unique_ptr<Builder> builder, std::vector<Carry> carries,
                  bool is_fresh, const Home& home, RunRecorder& recorder);

  void use_archive(const std::string& place, const BuildOptions& options, const Home& home);

  [[nodiscard]] const Builder& builder() const { return maker_.builder(); }
  [[nodiscard]] RevisionBuilder& maker() { return maker_; }
  [[nodiscard]] ArchivedToolchains* archive() { return archive_ ? &*archive_ : nullptr; }
  [[nodiscard]] const ToolchainStore& store() const { return toolchains_; }

  // Checks the revision out, for a build that someone else makes in an area of this name.
  BuildSite site_for(const Revision& revision, const std::string& area);

  // Takes in a build that has just been made: its cost, its graph, and a copy for the store. What it returns
  // is the toolchain where it was built.
  Supply take_in(const RevisionBuilder::Made& made);

  void remember(const std::string& source, const Supply& supply);

  // The parts of `supply`: what is at hand, or else a build, which `keep` takes in unless it is partial.
  std::optional<Supply> supply_without_building(const ToolchainRequest& request);
  Made make(const ToolchainRequest& request, const std::optional<PartialOrder>& partial);
  Supply keep(const Made& made, const ToolchainRequest& request);

  Supply supply(const ToolchainRequest& request) override;
  [[nodiscard]] SupplyFacts facts() const override;
  [[nodiscard]] Stock stock(const Revision& revision) const override;
  void discard() override;
  Altered with_carries(const Revision& revision) override;
  bool turn_to_next_partner(const Revision& revision) override;
  git_repository* scratch_repository() override;

 private:
  [[nodiscard]] bool lies_in_place(const std::string& source) const {
    return last_ && builder().facts().compiles && last_->first == source;
  }
  std::optional<Supply> find(const std::string& source);
  Supply hand_over(Supply supply, const ToolchainRequest& request);
  void learn_graph(const RevisionBuilder::Made& made);

  Repository repository_;
  RevisionBuilder maker_;
  std::vector<Carry> carries_;
  bool is_fresh_;
  RunRecorder& recorder_;
  ToolchainStore toolchains_;
  std::optional<ToolchainStore> shared_;
  std::optional<ArchivedToolchains> archive_;
  std::map<std::string, BuildRecord> builds_;  // these three are by source
  std::set<std::string> stored_;
  std::optional<std::pair<std::string, Toolchain>> last_;
  std::map<std::string, std::string> partners_;  // by commit, as built in this invocation
  std::optional<BuildGraph> graph_;
  bool graph_is_current_ = false;
};

// A unit that came from ccache this time took longer when it was really compiled.
BuildGraph with_longer_times(BuildGraph graph, const BuildGraph* earlier);

// Adds a build to the run's cost.
void count_build(const BuildWork& work, double seconds, size_t attempts, bool is_transplant, Cost& cost);

}  // namespace bisect
