// Checks a revision out and builds it, incrementally or cleanly, and counts what that costs.
#pragma once

#include "builders/common/clean_pair.h"
#include "builders/common/workspace.h"
#include "src/probe/toolchain_source.h"
#include "src/store/home.h"
#include "src/store/run_recorder.h"

namespace bisect {

class RevisionBuilder {
 public:
  RevisionBuilder(Repository repository, std::unique_ptr<Builder> builder, Home home, RunRecorder& recorder);

  [[nodiscard]] const Builder& builder() const { return *builder_; }

  // Both cover the repository. The first leaves out the tools and back ends that are asked for.
  [[nodiscard]] std::string settings() const {
    return builder_->key() + repository_.common_folder().string();
  }
  [[nodiscard]] const std::string& configuration() const { return configuration_; }

  // The user's commands can see the commit; our own builds see only the tree.
  [[nodiscard]] std::string source_of(const Revision& revision) const {
    return builder_->runs_user_commands() || !builder_->compiles() ? revision.id + revision.tree
                                                                   : revision.tree;
  }

  // It is made on first use, so that a run which builds nothing checks nothing out.
  Workspace& workspace();

  // For a clean build it is a fresh one, unless the last checkout was that already.
  fs::path check_out(const Revision& revision, Rigour rigour);

  struct Made {
    std::variant<Built, Unbuildable> product;
    std::optional<Revision> shared_with;
    std::string surroundings;  // of a clean build
    bool is_from_nothing = false;
  };

  Made build(const ToolchainRequest& request);

  void run_programs(bool may_edit_checkout, const std::function<void()>& work);
  [[nodiscard]] const BuildGraph* graph() const { return graph_ ? &*graph_ : nullptr; }

 private:
  CleanPair& pair();
  void learn_graph(const BuildSite& site);

  Repository repository_;
  std::unique_ptr<Builder> builder_;
  Home home_;
  RunRecorder& recorder_;
  fs::path objects_ = repository_.common_folder() / "objects";
  std::string configuration_;
  std::optional<Workspace> workspace_;
  std::optional<CleanPair> pair_;
  std::optional<std::string> fresh_source_;  // of the last checkout: "" if that was not fresh
  std::optional<BuildGraph> graph_;
  bool graph_is_current_ = false;
};

}  // namespace bisect
