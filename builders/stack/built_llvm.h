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
  BuiltLlvm(BuilderContext upper, const BuilderContext& llvm, LlvmNeeds needs, bool shares_code)
      : upper_(std::move(upper)),
        project_(llvm, std::move(needs), llvm.options.profile.value_or(Profile::fast), shares_code) {}

  [[nodiscard]] const LlvmProject& project() const { return project_; }

  // Adds to `missing` a back end that the revision lacks.
  std::optional<Unbuildable> configure(const BuildSite& site, Log& log, std::set<std::string>& missing);

  [[nodiscard]] std::shared_ptr<Holes> holes() const { return tree_.value().holes(); }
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
  std::optional<Unbuildable> make_project(const CMakeTree& project, const Words& targets,
                                          const MakeTargets& make) override;
  std::optional<Unbuildable> provide_all() override;
  [[nodiscard]] Words link_flags() const override;

 private:
  std::optional<Unbuildable> make_with_tools(std::set<std::string> wanted);
  std::optional<Unbuildable> make_own(const Words& targets, const Words& for_now = {});

  BuilderContext upper_;
  LlvmProject project_;
  BuildSite site_;
  Log* log_ = nullptr;
  std::optional<CMakeTree> tree_;
  Words targets_;
  Words shared_code_;
};

}  // namespace bisect
