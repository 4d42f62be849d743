#include "builders/llvm/llvm_project.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "builders/cmake/read_graph.h"

namespace bisect {
namespace {

constexpr std::uintmax_t memory_per_link = std::uintmax_t{4} << 30;

std::string cmake_list(const std::set<std::string>& items) {
  return fmt::format("{}", fmt::join(items, ";"));
}

// Each of a dozen runs parses all the tables, which any real back end's make worth optimising. The rest of
// TableGen takes minutes more to optimise. The tables of today's AMDGPU or X86 repay that; NVPTX's do not.
constexpr std::uintmax_t table_bytes_for_fast_parser = 200 << 10;
constexpr std::uintmax_t table_bytes_for_fast_tablegen = 1 << 20;

std::uintmax_t table_bytes(const fs::path& project, const std::set<std::string>& back_ends) {
  std::uintmax_t bytes = 0;
  for (const auto& folder : list_folder(project / "lib/Target")) {
    if (!back_ends.contains(folder.filename()) && !back_ends.contains("all")) continue;
    for (const auto& file : list_folder(folder)) bytes += file.extension() == ".td" ? fs::file_size(file) : 0;
  }
  return bytes;
}

fs::path project_folder(const BuildSite& site) {
  return is_file(site.source / "llvm/CMakeLists.txt") ? site.source / "llvm" : site.source;
}

}  // namespace

LlvmProject::LlvmProject(const BuilderContext& context, LlvmNeeds needs, Profile profile, bool may_share_code)
    : settings_(context, true),
      needs_(std::move(needs)),
      profile_(context.options.user_sets("CMAKE_BUILD_TYPE") ? Profile::custom : profile),
      linker_(context.options.user_sets("LLVM_USE_LINKER|LLVM_ENABLE_LLD")
                  ? ""
                  : settings_.compiler.fast_linker()),
      may_share_code_(may_share_code) {}

std::string LlvmProject::key() const {
  return Hasher()
      .add(may_share_code_ ? "llvm" : "llvm, plain")
      .add_all(fixed_arguments())
      .add_all(settings_.identity())
      .hex();
}

std::set<std::string> LlvmProject::features() const {
  std::set<std::string> features = needs_.back_ends;
  for (const auto& [name, tool] : needs_.tools) features.insert(name);
  return features;
}

Words LlvmProject::favoured_folders() const {
  Words folders;
  for (const auto& name : needs_.back_ends) folders.push_back("lib/Target/" + name + "/");
  return folders;
}

std::optional<BuildGraph> LlvmProject::graph(const BuildSite& site, const Words& targets) const {
  return read_build_graph(site, targets,
                          can_precompile(settings_, profile_) ? TunedManifest::file_name : "build.ninja",
                          settings_.jobs);
}

std::optional<Unbuildable> LlvmProject::configure(CMakeTree& tree, const BuildSite& site,
                                                  std::set<std::string>& missing) const {
  Words arguments = fixed_arguments();
  append(arguments, back_end_arguments(project_folder(site), missing));
  arguments.push_back("-DLLVM_ENABLE_PROJECTS=" + cmake_list(projects()));
  arguments.push_back(fmt::format("-DLLVM_PARALLEL_LINK_JOBS={}",
                                  std::max<std::uintmax_t>(1, physical_memory() / memory_per_link)));
  if (!missing.empty()) return std::nullopt;
  prepare_for_tuning(tree);
  return tree.configure(project_folder(site), arguments, CMakeTree::Rerun::when_ninja_would);
}

TunedResult LlvmProject::make(CMakeTree& tree, const BuildSite& site, const Words& targets,
                              const fs::path& program, Log& log) const {
  if (!can_precompile(settings_, profile_)) return {tree.make(targets)};
  return make_tuned(tree, targets, program, tuning(project_folder(site)), log);
}

Words LlvmProject::fixed_arguments() const {
  Words arguments{"-DLLVM_USE_LINKER=" + linker_, "-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON",
                  fmt::format("-DLLVM_ENABLE_ASSERTIONS={}", profile_ == Profile::release ? "OFF" : "ON"),
                  fmt::format("-DLLVM_ENABLE_PLUGINS={}", needs_.plugins ? "ON" : "OFF"),
                  fmt::format("-DCLANG_PLUGIN_SUPPORT={}", needs_.plugins ? "ON" : "OFF")};
  // The hash in the version string would make every revision's binaries differ.
  for (const char* name :
       {"LLVM_APPEND_VC_REV", "LLVM_INCLUDE_TESTS", "LLVM_INCLUDE_EXAMPLES", "LLVM_INCLUDE_BENCHMARKS",
        "LLVM_INCLUDE_DOCS", "LLVM_INCLUDE_RUNTIMES", "LLVM_ENABLE_BINDINGS", "LLVM_ENABLE_WARNINGS",
        "LLVM_ENABLE_TERMINFO", "LLVM_ENABLE_LIBEDIT", "LLVM_ENABLE_LIBXML2", "LLVM_ENABLE_LIBPFM"}) {
    arguments.push_back(fmt::format("-D{}=OFF", name));
  }
  append(arguments, profile_arguments(profile_));
  return arguments;
}

// Whether a back end is experimental, or there at all, depends on the revision.
Words LlvmProject::back_end_arguments(const fs::path& project, std::set<std::string>& missing) const {
  std::string official;
  const fs::path top = project / "CMakeLists.txt";
  const bool listed =
      is_file(top) && RE2::PartialMatch(read_file(top), R"(set\(\s*LLVM_ALL_TARGETS\s([^)]*)\))", &official);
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

std::set<std::string> LlvmProject::projects() const {
  std::set<std::string> projects;
  for (const auto& [name, tool] : needs_.tools) {
    if (tool.project != "llvm") projects.insert(tool.project);
    if (tool.project == "clang-tools-extra") projects.insert("clang");
  }
  return projects;
}

bool LlvmProject::links_dynamically() const {
  return settings_.options.user_sets("BUILD_SHARED_LIBS|LLVM_LINK_LLVM_DYLIB");
}

Tuning LlvmProject::tuning(const fs::path& project) const {
  const bool clang = settings_.compiler.is_clang;
  const bool fast = profile_ == Profile::fast;
  Tuning tuning{.clang = clang,
                .can_share_code = may_share_code_ && clang && fast && !linker_.empty() && !needs_.plugins &&
                                  !links_dynamically()};
  tuning.apart = favoured_folders();
  const std::uintmax_t tables = fast ? table_bytes(project, needs_.back_ends) : 0;
  if (tables > table_bytes_for_fast_parser)
    tuning.optimised = {"/lib/TableGen/Record.", "/lib/TableGen/TG",    "/Support/FoldingSet.",
                        "/Support/SmallVector.", "/Support/StringMap.", "/Support/StringRef."};
  if (tables > table_bytes_for_fast_tablegen) tuning.optimised.emplace_back("/TableGen/");
  return tuning;
}

}  // namespace bisect
