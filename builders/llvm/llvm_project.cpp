#include "builders/llvm/llvm_project.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "builders/common/toolchain_files.h"
#include "builders/ninja/ninja_steps.h"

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

LlvmFiles llvm_files_in(const fs::path& project) {
  return
      [project](const std::string& path) { return is_file(project / path) ? read_file(project / path) : ""; };
}

// An old revision takes the first program that has the name of a Python, even a stub that only says how to
// install one. Most of them were written for Python 2, and can do with 3.
Words python_arguments(const std::string& top_code) {
  if (!contains(top_code, "PythonInterp")) return {};
  const Words names = contains(top_code, "PythonInterp 3")
                          ? Words{"python3"}
                          : Words{"python2.7", "python2", "python3", "python"};
  for (const auto& name : names) {
    if (find_program(name) && run_process({.argv = {name, "-c", "pass"}, .limits = {.seconds = 30}}).ok())
      return {"-DPYTHON_EXECUTABLE:STRING=" + name};  // untyped, it would be taken for a relative path
  }
  return {};
}

// A Mac keeps the system's headers and libraries in an SDK, which only Apple's own Clang finds by itself.
Words sdk_arguments(const std::string& host_triple) {
  if (!contains(host_triple, "-apple-") || !environment_variable("SDKROOT").empty() || !find_program("xcrun"))
    return {};
  return {
      fmt::format("-DDEFAULT_SYSROOT={}", trim(output_of({"xcrun", "--sdk", "macosx", "--show-sdk-path"})))};
}

// The manifest knows a runtime that the new Clang compiles only as one step without inputs.
void add_runtime_sources(BuildGraph& graph, const fs::path& source, const std::set<std::string>& folders) {
  const auto step = std::find_if(graph.units.begin(), graph.units.end(), [](const auto& unit) {
    return RE2::PartialMatch(unit.output, "/runtimes(-[^/]+)?-build$");
  });
  if (step == graph.units.end()) return;
  const auto is_built = [](const fs::path& path) {
    return !has(Words{"test", "docs"}, path.filename().string());
  };
  for (const auto& folder : folders) {
    for (const auto& file : files_under(source, folder, is_built))
      graph.users[file].push_back(static_cast<std::uint32_t>(step - graph.units.begin()));
  }
}

}  // namespace

LlvmProject::LlvmProject(const BuilderContext& context, LlvmNeeds needs, Profile profile, bool may_share_code)
    : settings_(context, true),
      needs_(std::move(needs)),
      profile_(settings_.profile_in_effect(profile)),
      linker_(context.options.user_sets("LLVM_USE_LINKER|LLVM_ENABLE_LLD")
                  ? ""
                  : settings_.compiler.fast_linker()),
      may_share_code_(may_share_code) {}

std::string LlvmProject::key() const {
  return Hasher()
      .add(may_share_code_ ? "llvm" : "llvm, plain")
      .add("with a default triple")
      .add_all(fixed_arguments())
      .add_all(settings_.identity())
      .hex();
}

std::set<std::string> LlvmProject::features() const {
  std::set<std::string> features = needs_.back_ends;
  for (const auto& [name, tool] : needs_.tools) features.insert(name);
  for (const auto& name : needs_.runtimes) features.insert("runtime " + name);
  for (const auto& name : needs_.library_projects) features.insert("libraries of " + name);
  features.insert(needs_.switches.begin(), needs_.switches.end());
  if (needs_.plugins) features.insert("loads plugins");
  if (needs_.offloads) features.insert("offloads");
  return features;
}

Words LlvmProject::favoured_back_ends() const {
  Words folders;
  for (const auto& name : needs_.back_ends) folders.push_back("lib/Target/" + name + "/");
  return folders;
}

Words LlvmProject::favoured_folders() const {
  Words folders = favoured_back_ends();
  for (const auto& [name, tool] : needs_.tools) {
    // A Clang that generates code may as well go wrong in LLVM.
    const bool is_all_own = tool.project != "llvm" && (tool.project != "clang" || needs_.back_ends.empty());
    if (is_all_own && !tool.is_helper) folders.push_back(tool.project + "/");
  }
  return folders;
}

RuntimePlan LlvmProject::runtimes(const BuildSite& site) const {
  return plan_runtimes(needs_.runtimes, llvm_files_in(project_folder(site)));
}

std::optional<BuildGraph> LlvmProject::graph(const BuildSite& site, const Words& targets) const {
  auto graph = read_build_graph(
      site, targets, can_precompile(settings_, profile_) ? TunedManifest::file_name : "build.ninja",
      settings_.jobs);
  if (graph) add_runtime_sources(*graph, site.source, runtimes(site).runtimes);
  return graph;
}

Words LlvmProject::project_arguments(const RuntimePlan& runtimes) const {
  std::set<std::string> projects = needs_.projects();
  projects.insert(runtimes.projects.begin(), runtimes.projects.end());
  Words arguments{runtimes.options.begin(), runtimes.options.end()};
  if (!projects.empty()) arguments.push_back("-DLLVM_ENABLE_PROJECTS=" + cmake_list(projects));
  if (!runtimes.runtimes.empty())
    arguments.push_back("-DLLVM_ENABLE_RUNTIMES=" + cmake_list(runtimes.runtimes));
  for (const auto& [name, project] : optional_parts) {
    if (projects.contains(project))
      arguments.push_back(fmt::format("-D{}={}", name, needs_.switches.contains(name) ? "ON" : "OFF"));
  }
  return arguments;
}

Words LlvmProject::plain_configuration(const Repository& repository, const Revision& revision) const {
  const std::string folder = llvm_folder(repository, revision).value_or("");
  Words command = plain_cmake(folder.empty() ? "." : "llvm");
  command.emplace_back("-DCMAKE_BUILD_TYPE=Release");
  command.push_back(fmt::format("-DLLVM_ENABLE_ASSERTIONS={}", profile_ == Profile::release ? "OFF" : "ON"));
  // Any back end may be named as experimental, and some must be. Without the host's, there is no default
  // triple.
  std::set<std::string> back_ends = needs_.back_ends;
  back_ends.insert(back_end_of(host_architecture()));
  if (!back_ends.contains("all"))
    append(command,
           {"-DLLVM_TARGETS_TO_BUILD=", "-DLLVM_EXPERIMENTAL_TARGETS_TO_BUILD=" + cmake_list(back_ends)});
  const LlvmFiles read = [&](const std::string& path) {
    return repository.read(revision.tree, fs::path(folder + path).lexically_normal()).value_or("");
  };
  append(command, project_arguments(plan_runtimes(needs_.runtimes, read)));
  append(command, python_arguments(read("CMakeLists.txt")));
  append(command, settings_.options.cmake_options);
  return command;
}

std::optional<Unbuildable> LlvmProject::configure(CMakeTree& tree, const BuildSite& site,
                                                  std::set<std::string>& missing) const {
  const fs::path project = project_folder(site);
  Words arguments = fixed_arguments();
  append(arguments, back_end_arguments(project, missing));
  append(arguments, project_arguments(runtimes(site)));
  for (const auto& name : needs_.projects()) {
    if (!is_folder(site.source / name) && !is_folder(project / "tools" / name)) missing.insert(name);
  }
  // LLVM sets a default triple only with the host's back end. Without one, `llc -march` aims at another
  // system than in a stock build, and Clang cannot even parse.
  const fs::path guess = project / "cmake/config.guess";
  if (is_file(guess)) {
    const std::string triple(trim(output_of({"sh", guess})));
    arguments.push_back("-DLLVM_DEFAULT_TARGET_TRIPLE=" + triple);
    if (needs_.projects().contains("clang")) append(arguments, sdk_arguments(triple));
  }
  append(arguments, python_arguments(llvm_files_in(project)("CMakeLists.txt")));
  if (needs_.projects().contains("flang"))
    arguments.push_back(fmt::format("-DFLANG_PLUGIN_SUPPORT={}", needs_.plugins ? "ON" : "OFF"));
  arguments.push_back(fmt::format("-DLLVM_PARALLEL_LINK_JOBS={}",
                                  std::max<std::uintmax_t>(1, physical_memory() / memory_per_link)));
  if (!missing.empty()) return std::nullopt;
  prepare_for_tuning(tree);
  return tree.configure(project, arguments, CMakeTree::Rerun::when_ninja_would);
}

TunedResult LlvmProject::make(CMakeTree& tree, const BuildSite& site, const Words& targets,
                              const fs::path& program, Log& log, const Words& for_now) const {
  if (!can_precompile(settings_, profile_)) return {tree.make(for_now.empty() ? targets : for_now)};
  return make_tuned(tree, targets, program, tuning(site), log, for_now);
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
  const Words official = cmake_list_in(llvm_files_in(project)("CMakeLists.txt"), "LLVM_ALL_TARGETS");
  std::set<std::string> regular;
  std::set<std::string> experimental;
  for (const auto& name : needs_.back_ends) {
    const bool is_regular = official.empty() || name == "all" || has(official, name);
    (is_regular ? regular : experimental).insert(name);
    if (!is_regular && !is_folder(project / "lib/Target" / name)) missing.insert(name + " back end");
  }
  return {"-DLLVM_TARGETS_TO_BUILD=" + cmake_list(regular),
          "-DLLVM_EXPERIMENTAL_TARGETS_TO_BUILD=" + cmake_list(experimental)};
}

bool LlvmProject::links_dynamically() const {
  return settings_.options.user_sets("BUILD_SHARED_LIBS|LLVM_LINK_LLVM_DYLIB");
}

// A legacy pass is registered by `initializeXPass`, and is looked up by the address of its ID.
//
// A TableGen reaches its holes only after it has read all the tables. So one that writes many is given all
// its own files at once, and it would have needed most of them.
PartialRules LlvmProject::partial_rules(const BuildSite& site) const {
  PartialRules rules{.registrations = {R"(_ZN4llvm\d+initialize\w+PassERNS_12PassRegistryE)",
                                       "_ZNK4llvm12PassRegistry11getPassInfoEPKv"},
                     .starts_inertly = true,
                     .always = {"/clang/utils/TableGen/", "/mlir-tblgen/"}};
  if (site.partial && site.partial->without_back_ends) {
    rules.never = favoured_back_ends();
    rules.registrations.pattern += R"(|LLVMInitialize\w+(Target|TargetInfo|TargetMC|AsmPrinter|AsmParser))";
  } else if (!needs_.back_ends.empty()) {
    rules.always.emplace_back("/utils/TableGen/");
  }
  return rules;
}

Tuning LlvmProject::tuning(const BuildSite& site) const {
  const bool clang = settings_.compiler.is_clang;
  const bool fast = profile_ == Profile::fast;
  Tuning tuning{.clang = clang,
                .can_share_code = may_share_code_ && clang && fast && !linker_.empty() && !needs_.plugins &&
                                  !links_dynamically()};
  tuning.apart = favoured_back_ends();
  for (const auto& folder : runtimes(site).projects) tuning.plain.push_back(site.source / folder / "");
  tuning.plain.push_back(site.source / "flang/runtime/");
  tuning.plain.push_back(site.source / "flang/lib/Decimal/");
  const std::uintmax_t tables = fast ? table_bytes(project_folder(site), needs_.back_ends) : 0;
  // Clang's tables of builtins and MLIR's of operations are as large as any back end's.
  const auto projects = needs_.projects();
  if (tables > table_bytes_for_fast_parser ||
      (fast && (projects.contains("clang") || projects.contains("mlir"))))
    tuning.optimised = {"/lib/TableGen/Record.", "/lib/TableGen/TG",    "/Support/FoldingSet.",
                        "/Support/SmallVector.", "/Support/StringMap.", "/Support/StringRef."};
  if (tables > table_bytes_for_fast_tablegen) tuning.optimised.emplace_back("/TableGen/");
  return tuning;
}

}  // namespace bisect
