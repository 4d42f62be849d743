// The LLVM under a CMake project: an installed one, or one that is built from source.
#pragma once

#include "builders/cmake/cmake_tree.h"

namespace bisect {

class LlvmLayer {
 public:
  virtual ~LlvmLayer() = default;

  // Covers all but the revision.
  [[nodiscard]] virtual std::string key() const = 0;
  [[nodiscard]] virtual std::string description() const = 0;

  // The rest are valid while the project is being built.

  // It has bin and lib/cmake/llvm.
  [[nodiscard]] virtual fs::path root() const = 0;
  [[nodiscard]] int major_version() const;
  [[nodiscard]] virtual bool is_installed() const { return true; }

  // Whether a CMake variable that the user has set went into building it.
  [[nodiscard]] virtual bool uses_variable(const std::string& /*name*/) const { return false; }

  // Whether finding it gives the variable a value, whatever that was before.
  [[nodiscard]] bool sets_variable(const std::string& name) const;

  // What makes CMake find this LLVM, and configure again when its description has changed.
  [[nodiscard]] Words cmake_arguments() const;

  // Builds what the project's targets link and run. Call it between configuring the project and building it.
  virtual std::optional<Unbuildable> provide(const CMakeTree& /*project*/, const Words& /*targets*/) {
    return std::nullopt;
  }

  // The same, and then it has the project make its targets. For a partial build it has the project make only
  // the objects of its programs, and links those itself.
  using MakeTargets = std::function<std::optional<Unbuildable>(const Words&)>;
  virtual std::optional<Unbuildable> make_project(const CMakeTree& project, const Words& targets,
                                                  const MakeTargets& make);

  // For a build command, of which nothing is known: builds what it may want, and tells it where that is.
  virtual std::optional<Unbuildable> provide_all() { return std::nullopt; }
  [[nodiscard]] Environment variables() const;

  // What the project's link needs beyond the libraries. Valid after `provide`.
  [[nodiscard]] virtual Words link_flags() const { return {}; }
};

// Throws UsageError if there is no LLVM to build against.
std::shared_ptr<LlvmLayer> installed_llvm_layer(const fs::path& prefix);

// Where find_package looks; empty if the prefix lacks LLVM's development files.
fs::path llvm_cmake_folder(const fs::path& root);

}  // namespace bisect
