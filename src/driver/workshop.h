// Commits as a timeline. It checks them out, builds them and stores the result, each at most once.
#pragma once

#include "bisect/history/workspace.h"
#include "builders/toolchain_store.h"
#include "src/driver/home.h"
#include "src/driver/journal.h"
#include "src/driver/timeline.h"

namespace bisect {

class Workshop : public Timeline {
 public:
  // `tip` bounds `after`.
  Workshop(Repository repository, std::string tip, std::unique_ptr<Builder> builder, Home home,
           Journal& journal);

  [[nodiscard]] const Repository& repository() const { return repository_; }
  [[nodiscard]] const Builder& builder() const { return *builder_; }
  void use(std::unique_ptr<Builder> builder);

  // Forgets what earlier runs made of any revision; stored toolchains and ccache stay.
  void forget_builds();

  // Null until something has been built with this configuration.
  [[nodiscard]] const BuildGraph* graph() const { return graph_ ? &*graph_ : nullptr; }

  // Made on first use, so that a run which builds nothing checks nothing out.
  Workspace& workspace();

  // For a revision whose tree has been replaced.
  Supply supply_transplant(const Revision& altered, bool with_checkout) {
    return supply(altered, with_checkout, true);
  }

  void carry(std::vector<Carry> carries) { carries_ = std::move(carries); }
  Altered with_carries(const Revision& revision) override;

  // Its toolchain stays usable while others are built.
  [[nodiscard]] bool is_stored(const Revision& revision) const {
    return stored_.contains(source_of(revision));
  }

  [[nodiscard]] Route route(const Revision& good, const Revision& bad) const override;
  [[nodiscard]] std::vector<Revision> before(const Revision& revision, size_t count) const override;
  [[nodiscard]] std::vector<Revision> after(const Revision& revision, size_t count) const override;
  [[nodiscard]] bool is_older(const std::string& a, const std::string& b) const override;
  [[nodiscard]] std::optional<BuildRecord> recall(const Revision& revision) const override;
  [[nodiscard]] bool is_ready(const Revision& revision) const override {
    return stored_.contains(source_of(revision)) ||
           (in_place_ && is_costly() && in_place_->first == source_of(revision));
  }
  Supply supply(const Revision& revision, bool with_checkout) override {
    return supply(revision, with_checkout, false);
  }
  void run_programs(bool may_edit_checkout, const std::function<void()>& work) override;
  [[nodiscard]] std::string profile() const override { return builder_->profile(); }
  [[nodiscard]] bool is_costly() const override { return builder_->compiles(); }

 private:
  [[nodiscard]] std::string source_of(const Revision& revision) const;
  BuildSite site_for(const Revision& revision, bool is_transplant);
  void check_out(const Revision& revision);
  Supply supply(const Revision& revision, bool with_checkout, bool is_transplant);
  Supply fetch_or_build(const Revision& revision, bool is_transplant);
  Supply build(const Revision& revision, bool is_transplant);
  void learn_graph(const BuildSite& site);
  void remember(const Revision& revision, const BuildRecord& record);

  Repository repository_;
  fs::path objects_;
  std::string tip_;
  Home home_;
  Journal& journal_;
  ToolchainStore toolchains_;
  std::optional<ToolchainStore> shared_;
  std::optional<Workspace> workspace_;
  std::vector<Carry> carries_;
  bool has_checked_out_ = false;

  std::unique_ptr<Builder> builder_;
  std::string configuration_;
  std::map<std::string, BuildRecord> builds_;
  std::set<std::string> stored_;  // by source
  std::optional<std::pair<std::string, Supply>>
      in_place_;  // the last build, by source, if it could not be stored
  std::optional<BuildGraph> graph_;
  bool graph_is_current_ = false;
};

}  // namespace bisect
