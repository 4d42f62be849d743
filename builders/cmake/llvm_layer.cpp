#include "builders/cmake/llvm_layer.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/host.h"

namespace bisect {
namespace {

class InstalledLlvm : public LlvmLayer {
 public:
  explicit InstalledLlvm(fs::path prefix) : prefix_(std::move(prefix)) {}

  [[nodiscard]] std::string key() const override {
    Hasher hasher;
    const auto add = [&](const fs::path& path) { hasher.add(is_file(path) ? program_identity(path) : ""); };
    for (const char* folder : {"bin", "lib", "lib64"}) {
      for (const auto& path : list_folder(prefix_ / folder)) add(path);
    }
    // Debian's `include` holds links to folders, which a walk from above would not enter.
    for (const auto& entry : list_folder(prefix_ / "include")) {
      add(entry);
      walk_folder(entry, [&](const fs::path& path, const struct stat& /*status*/) { add(path); });
    }
    return hasher.add(prefix_.string()).hex();
  }

  [[nodiscard]] std::string description() const override { return "the LLVM in " + prefix_.string(); }
  [[nodiscard]] fs::path root() const override { return prefix_; }

 private:
  fs::path prefix_;
};

}  // namespace

fs::path llvm_cmake_folder(const fs::path& root) {
  for (const char* folder : {"lib/cmake/llvm", "lib64/cmake/llvm"}) {
    if (is_file(root / folder / "LLVMConfig.cmake")) return root / folder;
  }
  return {};
}

int LlvmLayer::major_version() const {
  int major = 0;
  const fs::path folder = llvm_cmake_folder(root());
  if (!folder.empty())
    RE2::PartialMatch(read_file(folder / "LLVMConfig.cmake"), R"(set\(LLVM_VERSION_MAJOR (\d+))", &major);
  return major;
}

bool LlvmLayer::sets_variable(const std::string& name) const {
  return contains(read_file(llvm_cmake_folder(root()) / "LLVMConfig.cmake"), "\nset(" + name + " ");
}

Words LlvmLayer::cmake_arguments() const {
  const fs::path folder = llvm_cmake_folder(root());
  // CMake would drop a folder without the file, and quietly take the system's LLVM.
  if (folder.empty())
    throw UsageError("{} has no lib/cmake/llvm/LLVMConfig.cmake to build against.", root().string());
  Hasher description;
  for (const auto& file : list_folder(folder)) description.add(is_file(file) ? read_file(file) : "");
  Words arguments{"-DLLVM_ROOT=" + root().string(), "-DBISECT_LLVM_DESCRIPTION=" + description.hex()};
  for (const auto& [name, value] : variables()) {
    if (name.ends_with("_DIR")) arguments.push_back("-D" + name + "=" + value);
  }
  return arguments;
}

Environment LlvmLayer::variables() const {
  Environment variables{{"BISECT_LLVM", root()}};
  for (const std::string package : {"LLVM", "MLIR", "LLD", "Clang"}) {
    const fs::path folder = llvm_cmake_folder(root()).parent_path() / lower_case(package);
    if (is_file(folder / (package + "Config.cmake"))) variables[package + "_DIR"] = folder;
  }
  return variables;
}

std::optional<Unbuildable> LlvmLayer::make_project(const CMakeTree& project, const Words& targets,
                                                   const MakeTargets& make) {
  if (auto failure = provide(project, targets)) return failure;
  return make(targets);
}

std::shared_ptr<LlvmLayer> installed_llvm_layer(const fs::path& prefix) {
  if (llvm_cmake_folder(prefix).empty()) {
    throw UsageError(
        "{} has no lib/cmake/llvm to build against. Install LLVM's development files (llvm-N-dev).",
        prefix.string());
  }
  return std::make_shared<InstalledLlvm>(prefix);
}

}  // namespace bisect
