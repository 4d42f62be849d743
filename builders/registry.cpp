#include "builders/registry.h"

#include <fmt/ranges.h>

#include <array>

#include "bisect/base/error.h"
#include "bisect/history/resolve.h"
#include "builders/cmake/cmake_builder.h"
#include "builders/cmake/cmake_version.h"
#include "builders/gcc/gcc_builder.h"
#include "builders/halide/halide_builder.h"
#include "builders/halide/halide_toolchain.h"
#include "builders/llvm/llvm_builder.h"
#include "builders/llvm/llvm_needs.h"
#include "builders/script/prebuilt_builder.h"
#include "builders/script/script_builder.h"
#include "builders/stack/project_needs.h"
#include "builders/stack/stack_builder.h"

namespace bisect {
namespace {

std::unique_ptr<Builder> make_llvm_alone(const BuilderContext& context) {
  if (needs_halide(context.needs))
    throw UsageError("the recipe needs Halide over this LLVM. Add --layer HALIDE@REV.");
  return make_llvm_builder(context);
}

template <std::unique_ptr<Builder> (*make)(const BuilderContext&)>
std::unique_ptr<Builder> make_project(const BuilderContext& context) {
  const bool is_over_llvm = context.llvm_source || !context.options.layer.folder.empty();
  return is_over_llvm ? make_stack_builder(context, {make, add_projects_needs}) : make(context);
}

void require_cmake(const Repository& repository, const Revision& bad_end,
                   const std::optional<Revision>& good_end) {
  require_cmake_for(repository, bad_end);
  if (good_end) require_cmake_for(repository, *good_end);
}

bool is_llvm(const Repository& repository, const Revision& revision) {
  return llvm_folder(repository, revision).has_value();
}

constexpr std::array builder_kinds{
    BuilderKind{"llvm", make_llvm_alone, BuildSystem::cmake, false, is_llvm},
    BuilderKind{"halide", make_halide_builder, BuildSystem::cmake, false, is_halide},
    gcc_builder_kind,
    BuilderKind{"cmake", make_project<make_cmake_builder>, BuildSystem::cmake},
    BuilderKind{"script", make_project<make_script_builder>, BuildSystem::command, true},
    BuilderKind{"prebuilt", make_prebuilt_builder, BuildSystem::command},
    BuilderKind{"none", make_none_builder, BuildSystem::none, true},
};

const BuilderKind& builder_kind(const std::string& name) {
  for (const auto& kind : builder_kinds) {
    if (name == kind.name) return kind;
  }
  throw UsageError("there is no builder '{}'.{} The builders are: {}.", name,
                   suggestion(name, builder_names()), fmt::join(builder_names(), ", "));
}

}  // namespace

Words builder_names() {
  Words names;
  for (const auto& kind : builder_kinds) names.emplace_back(kind.name);
  return names;
}

std::string choose_builder(const BuildOptions& options, const Repository& repository, const Revision& bad_end,
                           bool recipe_is_script) {
  // A stack goes by the name of its upper layer.
  if (llvm_folder(repository, bad_end) && !options.layer.bad.empty() && options.command.empty() &&
      has(Words{"", "llvm"}, options.builder)) {
    const Repository upper(options.layer.folder);
    return is_halide(upper, upper.commit(options.layer.bad)) ? "halide" : "cmake";
  }
  if (!options.builder.empty()) return builder_kind(options.builder).name;
  if (!options.command.empty()) return "script";
  // A `git bisect run` script for any project but LLVM most likely builds what it tests.
  for (const auto& kind : builder_kinds) {
    if (kind.recognises != nullptr && (!recipe_is_script || kind.recognises == is_llvm) &&
        kind.recognises(repository, bad_end))
      return kind.name;
  }
  if (repository.has_path(bad_end.tree, "CMakeLists.txt")) return "cmake";
  if (recipe_is_script) return "none";
  throw UsageError(
      "cannot tell how to build {}: it is not LLVM or GCC, and has no CMakeLists.txt at its top. Give "
      "--build-command "
      "'COMMAND', or --builder none if there is nothing to build.",
      repository.root().string());
}

bool tests_the_checkout(const std::string& builder) { return builder_kind(builder).tests_the_checkout; }

bool has_profiles(const std::string& builder) {
  return has(std::array{BuildSystem::cmake, BuildSystem::configure}, builder_kind(builder).system);
}

std::string find_revision(const Repository& repository, const std::string& typed) {
  for (const auto& kind : builder_kinds) {
    if (auto id = kind.resolves == nullptr ? std::nullopt : kind.resolves(repository, typed)) return *id;
  }
  return resolve_revision(repository, typed);
}

std::unique_ptr<Builder> make_builder(const BuilderContext& context) {
  const BuildOptions& options = context.options;
  const BuilderKind& kind = builder_kind(options.builder);
  const bool uses_command = kind.system == BuildSystem::command;
  if (uses_command == options.command.empty())
    throw UsageError("the {} builder {} --build-command.", kind.name,
                     uses_command ? "needs" : "does not take");
  // A build command may be given an LLVM, which has CMake's options.
  const bool builds_llvm = context.llvm_source.has_value();
  const bool cmake_only = (!options.cmake_options.empty() && !builds_llvm) || !options.targets.empty() ||
                          (!options.layer.folder.empty() && options.builder != "script");
  if (cmake_only && kind.system != BuildSystem::cmake)
    throw UsageError("the {} builder does not run CMake. Leave out -D, --cmake-option, --target and --layer.",
                     kind.name);
  if ((options.profile || !options.launcher.empty()) && !has_profiles(kind.name) && !builds_llvm)
    throw UsageError("the {} builder does not run CMake or a compiler. Leave out --profile and --launcher.",
                     kind.name);
  if (!options.configure_options.empty() && kind.system != BuildSystem::configure)
    throw UsageError("the {} builder runs no configure script. Leave out --configure-option.", kind.name);
  if (kind.system == BuildSystem::cmake) require_cmake(context.repository, context.bad_end, context.good_end);
  if (const auto& llvm = context.llvm_source) require_cmake(llvm->repository, llvm->bad_end, llvm->good_end);
  return kind.make(context);
}

}  // namespace bisect
