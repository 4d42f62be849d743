// How LLVM's source is configured and made, for its own tools or for a project on top of it.
#pragma once

#include "builders/cmake/tuned_build.h"
#include "builders/llvm/llvm_needs.h"
#include "builders/llvm/llvm_runtimes.h"

namespace bisect {

class LlvmProject {
 public:
  // Without `may_share_code`, the libraries link as any others do.
  LlvmProject(const BuilderContext& context, LlvmNeeds needs, Profile profile, bool may_share_code);

  [[nodiscard]] const CMakeSettings& settings() const { return settings_; }
  [[nodiscard]] const LlvmNeeds& needs() const { return needs_; }
  [[nodiscard]] Profile profile() const { return profile_; }

  // As a Builder's.
  [[nodiscard]] std::string key() const;
  [[nodiscard]] std::set<std::string> features() const;
  [[nodiscard]] Words favoured_folders() const;
  [[nodiscard]] std::optional<BuildGraph> graph(const BuildSite& site, const Words& targets) const;

  [[nodiscard]] RuntimePlan runtimes(const BuildSite& site) const;

  // For someone without bisect: the command that configures a like build in `build`, from the top of a
  // checkout.
  [[nodiscard]] Words plain_configuration(const Repository& repository, const Revision& revision) const;

  [[nodiscard]] bool links_dynamically() const;
  [[nodiscard]] PartialRules partial_rules(const BuildSite& site) const;

  // It does nothing more once it has added to `missing` a back end that the revision lacks.
  std::optional<Unbuildable> configure(CMakeTree& tree, const BuildSite& site,
                                       std::set<std::string>& missing) const;

  // `program` and `for_now` are as for `make_tuned`.
  TunedResult make(CMakeTree& tree, const BuildSite& site, const Words& targets, const fs::path& program,
                   Log& log, const Words& for_now = {}) const;

 private:
  [[nodiscard]] Words fixed_arguments() const;
  [[nodiscard]] Words back_end_arguments(const fs::path& project, std::set<std::string>& missing) const;
  [[nodiscard]] Words project_arguments(const RuntimePlan& runtimes) const;
  [[nodiscard]] Words favoured_back_ends() const;
  [[nodiscard]] Tuning tuning(const BuildSite& site) const;

  CMakeSettings settings_;
  LlvmNeeds needs_;
  Profile profile_;
  std::string linker_;
  bool may_share_code_;
};

}  // namespace bisect
