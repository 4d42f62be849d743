// LLVM and its projects: only the tools and back ends that the recipe needs.
#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "builders/cmake/read_graph.h"
#include "builders/llvm/llvm_needs.h"
#include "builders/llvm/tuned_build.h"
#include "builders/registry.h"
#include "builders/toolchain_files.h"

namespace bisect {
namespace {

std::string cmake_list(const std::set<std::string>& items) {
  return fmt::format("{}", fmt::join(items, ";"));
}

// An optimised TableGen takes minutes more to compile. The tables of AMDGPU or X86 repay that; NVPTX's do
// not.
constexpr std::uintmax_t table_bytes_worth_optimising = 1 << 20;

std::uintmax_t table_bytes(const fs::path& project, const std::set<std::string>& back_ends) {
  std::uintmax_t bytes = 0;
  for (const auto& folder : list_folder(project / "lib/Target")) {
    if (!back_ends.contains(folder.filename()) && !back_ends.contains("all")) continue;
    for (const auto& file : list_folder(folder)) bytes += file.extension() == ".td" ? fs::file_size(file) : 0;
  }
  return bytes;
}

LlvmNeeds checked_needs(const BuilderContext& context, const CMakeSettings& settings) {
  const auto folder = llvm_folder(context.repository, context.bad_end);
  if (!folder) {
    throw UsageError("{} is not LLVM: it has no llvm/CMakeLists.txt. Try --builder cmake.",
                     context.repository.root().string());
  }
  const LlvmTools known = llvm_tools_at(context.repository, context.bad_end);
  std::set<std::string> names;
  for (const auto& [name, tool] : known) names.insert(name);
  for (const auto& program : context.needs.programs) {
    if (match_tool(program, names) || find_program(program) || contains(program, "/") ||
        has(context.options.targets, program))
      continue;
    throw UsageError("'{}' is neither an LLVM tool nor on PATH.{}", program,
                     suggestion(program, {names.begin(), names.end()}));
  }

  LlvmNeeds result = work_out_llvm_needs(
      context.needs, known, context.repository.list(context.bad_end.tree, *folder + "lib/Target"));
  if (settings.user_sets("LLVM_(EXPERIMENTAL_)?TARGETS_TO_BUILD")) {
    result.back_ends.clear();
  } else if (!result.unknown_triple.empty()) {
    throw UsageError(
        "LLVM has no back end for '{}'. Check its spelling, or name one with -DLLVM_TARGETS_TO_BUILD=NAME.",
        result.unknown_triple);
  }
  for (const auto& target : context.options.targets) {
    result.tools[target] = known.contains(target) ? known.at(target) : LlvmTool{"llvm", target};
  }
  if (result.tools.empty()) {
    throw UsageError(
        "the recipe runs no LLVM tool, so there is nothing to build. Name the tools with --target, or use "
        "--builder none if it builds LLVM itself.");
  }
  return result;
}

class LlvmBuilder : public Builder {
 public:
  LlvmBuilder(const BuilderContext& context, std::string profile)
      : context_(context),
        settings_(context, true),
        needs_(checked_needs(context, settings_)),
        profile_(settings_.user_sets("CMAKE_BUILD_TYPE") ? "custom" : std::move(profile)),
        linker_(settings_.user_sets("LLVM_USE_LINKER|LLVM_ENABLE_LLD") ? ""
                                                                       : settings_.compiler.fast_linker()) {}

  [[nodiscard]] std::string key() const override {
    return Hasher().add("llvm").add_all(fixed_arguments()).add_all(settings_.identity()).hex();
  }

  [[nodiscard]] std::set<std::string> features() const override {
    std::set<std::string> features = needs_.back_ends;
    for (const auto& [name, tool] : needs_.tools) features.insert(name);
    return features;
  }

  [[nodiscard]] bool accepts(const std::set<std::string>& built) const override {
    const std::set<std::string> wanted = features();
    return std::includes(built.begin(), built.end(), wanted.begin(), wanted.end());
  }

  [[nodiscard]] std::optional<BuildGraph> graph(const BuildSite& site) const override {
    return read_build_graph(site, programs_, precompiles() ? TunedManifest::file_name : "build.ninja",
                            settings_.jobs);
  }

  [[nodiscard]] Words favoured_folders() const override {
    Words folders;
    for (const auto& name : needs_.back_ends) folders.push_back("lib/Target/" + name + "/");
    return folders;
  }

  [[nodiscard]] std::string profile() const override { return profile_; }

  [[nodiscard]] std::string description() const override {
    Words names;
    for (const auto& [name, tool] : needs_.tools) names.push_back(name);
    return fmt::format("{}{}{} ({} profile)", fmt::join(names, ", "), needs_.back_ends.empty() ? "" : " for ",
                       fmt::join(needs_.back_ends, ", "), profile_);
  }

  [[nodiscard]] std::unique_ptr<Builder> optimised() const override {
    if (profile_ != "fast" || !settings_.options.profile.empty()) return nullptr;
    return std::make_unique<LlvmBuilder>(context_, "optimised");
  }

  BuildResult build(const BuildSite& site, Log& log) override {
    const fs::path project =
        is_file(site.source / "llvm/CMakeLists.txt") ? site.source / "llvm" : site.source;
    Built built{.features = features()};
    Words arguments = fixed_arguments();
    append(arguments, back_end_arguments(project, built.missing));
    arguments.push_back("-DLLVM_ENABLE_PROJECTS=" + cmake_list(projects()));
    if (!built.missing.empty()) return {built, {}};

    CMakeTree tree(settings_, site, log);
    tree.share_objects();
    tree.set_variable("CCACHE_PCH_EXTSUM", "1");
    for (const auto& [name, value] : fast_allocator_environment()) tree.set_variable(name, value);
    if (auto failure = tree.configure(project, arguments, CMakeTree::Rerun::when_ninja_would))
      return {*failure, {}};

    Words targets;
    const auto executables = tree.manifest().executables();
    for (const auto& [name, tool] : needs_.tools) {
      if (tree.manifest().producer(tool.target) == nullptr) built.missing.insert(name);
      if (!has(targets, tool.target)) targets.push_back(tool.target);
      built.tools[name] = executables.contains(name) ? executables.at(name) : fs::path("bin") / name;
    }
    if (!built.missing.empty()) return {built, {}};

    const ProcessResult result =
        precompiles() ? make_tuned(tree, targets, built.tools.begin()->second, tuning(project), log)
                      : tree.make(targets);
    if (!result.ok()) return {tree.diagnose(result), tree.work()};
    built.root = tree.folder();
    list_files(built);
    programs_.clear();
    for (const auto& path : built.files) {
      if (tree.manifest().producer(path) != nullptr && *path.begin() != "lib") programs_.push_back(path);
    }
    return {built, tree.work()};
  }

 private:
  [[nodiscard]] Words fixed_arguments() const {
    Words arguments{"-DCMAKE_BUILD_TYPE=Release",
                    "-DLLVM_USE_LINKER=" + linker_,
                    "-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON",
                    fmt::format("-DLLVM_ENABLE_ASSERTIONS={}", profile_ == "release" ? "OFF" : "ON"),
                    fmt::format("-DLLVM_ENABLE_PLUGINS={}", needs_.plugins ? "ON" : "OFF"),
                    fmt::format("-DCLANG_PLUGIN_SUPPORT={}", needs_.plugins ? "ON" : "OFF")};
    // The hash in the version string would make every revision's binaries differ.
    for (const char* name :
         {"LLVM_APPEND_VC_REV", "LLVM_INCLUDE_TESTS", "LLVM_INCLUDE_EXAMPLES", "LLVM_INCLUDE_BENCHMARKS",
          "LLVM_INCLUDE_DOCS", "LLVM_INCLUDE_RUNTIMES", "LLVM_ENABLE_BINDINGS", "LLVM_ENABLE_WARNINGS",
          "LLVM_ENABLE_TERMINFO", "LLVM_ENABLE_LIBEDIT", "LLVM_ENABLE_LIBXML2", "LLVM_ENABLE_LIBPFM"}) {
      arguments.push_back(fmt::format("-D{}=OFF", name));
    }
    if (profile_ == "fast" || profile_ == "optimised") {
      for (const char* language : {"C", "CXX"}) {
        arguments.push_back(
            fmt::format("-DCMAKE_{}_FLAGS_RELEASE={} -w", language, profile_ == "fast" ? "-O0" : "-O2"));
      }
    }
    return arguments;
  }

  // Whether a back end is experimental, or there at all, depends on the revision.
  [[nodiscard]] Words back_end_arguments(const fs::path& project, std::set<std::string>& missing) const {
    std::string official;
    const fs::path top = project / "CMakeLists.txt";
    const bool listed =
        is_file(top) &&
        RE2::PartialMatch(read_file(top), R"(set\(\s*LLVM_ALL_TARGETS\s([^)]*)\))", &official);
    std::set<std::string> regular;
    std::set<std::string> experimental;
    for (const auto& name : needs_.back_ends) {
      const bool is_regular = !listed || name == "all" || has(shell_split(official), name);
      (is_regular ? regular : experimental).insert(name);
      if (!is_regular && !is_folder(project / "lib/Target" / name)) missing.insert(name + " back end");
    }
    return {"-DLLVM_TARGETS_TO_BUILD=" + cmake_list(regular),
            "-DLLVM_EXPERIMENTAL_TARGETS_TO_BUILD=" + cmake_list(experimental)};
  }

  [[nodiscard]] std::set<std::string> projects() const {
    std::set<std::string> projects;
    for (const auto& [name, tool] : needs_.tools) {
      if (tool.project != "llvm") projects.insert(tool.project);
      if (tool.project == "clang-tools-extra") projects.insert("clang");
    }
    return projects;
  }

  // A launcher such as distcc cannot ship a precompiled header.
  [[nodiscard]] bool precompiles() const {
    const HostCompiler& compiler = settings_.compiler;
    return (profile_ == "fast" || profile_ == "optimised") && settings_.options.launcher.empty() &&
           (!compiler.is_clang || compiler.major_version >= 11);
  }

  [[nodiscard]] bool links_dynamically() const {
    return settings_.user_sets("BUILD_SHARED_LIBS|LLVM_LINK_LLVM_DYLIB");
  }

  [[nodiscard]] Tuning tuning(const fs::path& project) const {
    const bool clang = settings_.compiler.is_clang;
    const bool fast = profile_ == "fast";
    Tuning tuning{
        .clang = clang,
        .can_share_code = clang && fast && !linker_.empty() && !needs_.plugins && !links_dynamically()};
    if (fast) tuning.coverage_flag = settings_.compiler.trace_flags();
    tuning.optimise_generators =
        fast && table_bytes(project, needs_.back_ends) > table_bytes_worth_optimising;
    return tuning;
  }

  void list_files(Built& built) const {
    std::erase_if(built.tools, [&](const auto& tool) { return !is_file(built.root / tool.second); });
    std::set<fs::path> files;
    for (auto [name, path] : built.tools) {
      if (!has(built.search_path, path.parent_path())) built.search_path.push_back(path.parent_path());
      while (files.insert(path).second && fs::is_symlink(built.root / path)) {
        path = (path.parent_path() / fs::read_symlink(built.root / path)).lexically_normal();
      }
    }
    const auto is_needed = [&](const fs::path& path) {
      if (is_within(path, "lib/clang")) return projects().contains("clang");
      return links_dynamically() &&
             (contains(path.filename().string(), ".so") || path.extension() == ".dylib");
    };
    for (const auto& path : files_under(built.root, "lib", is_needed)) files.insert(path);
    built.files.assign(files.begin(), files.end());
  }

  BuilderContext context_;
  CMakeSettings settings_;
  LlvmNeeds needs_;
  std::string profile_;
  std::string linker_;
  Words programs_;  // as last built
};

}  // namespace

std::unique_ptr<Builder> make_llvm_builder(const BuilderContext& context) {
  return std::make_unique<LlvmBuilder>(context,
                                       context.options.profile.empty() ? "fast" : context.options.profile);
}

}  // namespace bisect
