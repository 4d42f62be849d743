// LLVM from source, as the lower layer.
//
// LLVM is only configured at first. The project is then configured against that build folder, and its Ninja
// manifest names the libraries and tools that it uses; only those are built. Both build folders move from
// revision to revision, so when only LLVM's .cpp files change, the project just links again.
#pragma once

#include "builders/cmake/llvm_layer.h"
#include "builders/llvm/llvm_project.h"

namespace bisect {

class BuiltLlvm : public LlvmLayer {
 public:
  // `shares_code`: the project's builder passes `link_flags` on.
  BuiltLlvm(const BuilderContext& context, LlvmNeeds needs, Profile profile, bool shares_code)
      : project_(context, std::move(needs), profile, shares_code) {}

  [[nodiscard]] const LlvmProject& project() const { return project_; }

  // Adds to `missing` a back end that the revision lacks.
  std::optional<Unbuildable> configure(const BuildSite& site, Log& log, std::set<std::string>& missing);

  [[nodiscard]] bool has_failed() const { return has_failed_; }
  [[nodiscard]] BuildWork work() const { return tree_.value().work(); }
  [[nodiscard]] std::optional<BuildGraph> graph() const { return project_.graph(site_, targets_); }

  [[nodiscard]] std::string key() const override;
  [[nodiscard]] std::string description() const override;
  [[nodiscard]] fs::path root() const override { return site_.area / "build"; }
  [[nodiscard]] bool is_installed() const override { return false; }
  [[nodiscard]] bool uses_variable(const std::string& name) const override {
    return tree_.value().users_variables()[name];
  }
  std::optional<Unbuildable> provide(const CMakeTree& project, const Words& targets) override;
  [[nodiscard]] Words link_flags() const override;

 private:
  LlvmProject project_;
  BuildSite site_;
  Log* log_ = nullptr;
  std::optional<CMakeTree> tree_;
  Words targets_;
  Words shared_code_;
  bool has_failed_ = false;
};

}  // namespace bisect
