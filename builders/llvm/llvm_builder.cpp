#include "builders/llvm/llvm_builder.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "builders/cmake/unused_options.h"
#include "builders/common/programs_under_test.h"
#include "builders/common/toolchain_files.h"
#include "builders/llvm/llvm_project.h"
#include "builders/ninja/ninja_programs.h"

namespace bisect {
namespace {

LlvmNeeds checked_needs(const BuilderContext& context) {
  const auto folder = llvm_folder(context.repository, context.bad_end);
  if (!folder) {
    throw UsageError("{} is not LLVM: it has no llvm/CMakeLists.txt. Try --builder cmake.",
                     context.repository.root().string());
  }
  LlvmTools known = llvm_tools_at(context.repository, context.bad_end, context.needs);
  // The bad end may no longer have a helper that an older driver starts.
  for (const auto& command : context.needs.commands) {
    if (is_helper_command(command)) known.insert({command[0], {"llvm", command[0]}});
  }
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
  if (context.options.user_sets("LLVM_(EXPERIMENTAL_)?TARGETS_TO_BUILD")) {
    result.back_ends.clear();
  } else if (!result.unknown_triple.empty()) {
    throw UsageError(
        "LLVM has no back end for '{}'. Check its spelling, or name one with -DLLVM_TARGETS_TO_BUILD=NAME.",
        result.unknown_triple);
  }
  if (result.links && context.options.user_sets("LLVM_ENABLE_RUNTIMES"))
    result.runtimes.insert("named runtimes");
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
  LlvmBuilder(const BuilderContext& context, Profile profile)
      : context_(context),
        project_(context, checked_needs(context), profile, true),
        needs_(project_.needs()) {}

  [[nodiscard]] bool accepts(const std::set<std::string>& built) const override {
    const std::set<std::string>& wanted = facts().features;
    return std::includes(built.begin(), built.end(), wanted.begin(), wanted.end());
  }

  [[nodiscard]] std::optional<BuildGraph> graph(const BuildSite& site) const override {
    return project_.graph(site, programs_);
  }

  [[nodiscard]] std::unique_ptr<Builder> optimised() const override {
    if (project_.profile() != Profile::fast || context_.options.profile) return nullptr;
    return std::make_unique<LlvmBuilder>(context_, Profile::optimised);
  }

  BuildResult build(const BuildSite& site, Log& log) override {
    Built built{.features = facts().features};
    CMakeTree tree(project_.settings(), site, log);
    if (auto failure = project_.configure(tree, site, built.missing)) {
      failure->steps = {tree.plain_configuration()};
      return {*failure, {}};
    }
    if (!built.missing.empty()) return {built, {}};
    unused_options_.tell(tree, nullptr, log);

    const Programs programs = programs_of(tree.manifest());
    Words targets = find_tools(tree.manifest(), programs, built);
    if (needs_.offloads) add_offload_tools(programs, built, targets);
    const Words runtimes = runtime_targets(tree.manifest(), site, built.missing);
    if (!built.missing.empty()) return {built, {}};
    append(targets, runtimes);
    tree.build_in_part(targets, project_.partial_rules(site));

    const auto main_tool = std::find_if(needs_.tools.begin(), needs_.tools.end(),
                                        [](const auto& tool) { return !tool.second.is_helper; });
    const ProcessResult result =
        project_.make(tree, site, targets, built.tools.at(main_tool->first), log).result;
    if (!result.ok()) {
      Unbuildable failure = tree.diagnose(result);
      failure.steps = {tree.plain_configuration(), "ninja -C build " + shell_join(targets)};
      return {.product = failure, .work = tree.work(), .holes = tree.holes()};
    }
    built.root = tree.folder();
    list_files(built);
    list_other_programs(programs, built);
    programs_ = runtimes;
    for (const auto& path : built.files) {
      if (tree.manifest().producer(path) != nullptr && *path.begin() != "lib") programs_.push_back(path);
    }
    return {.product = built, .work = tree.work(), .holes = tree.holes()};
  }

 private:
  using Programs = std::map<std::string, NinjaProgram>;

  [[nodiscard]] BuilderFacts gather_facts() const override {
    return {.key = project_.key(),
            .features = project_.features(),
            .profile = project_.profile(),
            .description = description(),
            .compiler = project_.settings().compiler.version,
            .instructions = instructions(),
            .partial_builds = can_be_partial() ? PartialBuilds::dependable : PartialBuilds::none,
            .may_do_without_back_ends = asks_back_ends_only_for_costs(),
            .unread_folders = unread_folders(),
            .favoured_folders = project_.favoured_folders()};
  }

  // Any symbol may be asked for by a plugin, and the new Clang compiles all of a runtime.
  [[nodiscard]] bool can_be_partial() const {
    return can_make_holes() && !needs_.plugins && needs_.runtimes.empty();
  }

  [[nodiscard]] bool asks_back_ends_only_for_costs() const {
    const auto generates_no_code = [](const auto& tool) {
      return has(Words{"opt", "llvm-as", "llvm-dis"}, tool.first) ||
             family_of(tool.first) == ToolFamily::none;
    };
    return !needs_.back_ends.empty() && !needs_.back_ends.contains("all") &&
           std::all_of(needs_.tools.begin(), needs_.tools.end(), generates_no_code);
  }

  [[nodiscard]] std::string description() const {
    Words names;
    for (const auto& [name, tool] : needs_.tools) {
      const std::string& shown = tool.is_helper ? tool.target : name;
      if (!has(names, shown)) names.push_back(shown);
    }
    if (needs_.offloads) names.emplace_back("the tools for offloading");
    names.insert(names.end(), needs_.runtimes.begin(), needs_.runtimes.end());
    return fmt::format("{}{}{} ({} profile)", fmt::join(names, ", "), needs_.back_ends.empty() ? "" : " for ",
                       fmt::join(needs_.back_ends, ", "), name_of(project_.profile()));
  }

  [[nodiscard]] Words instructions() const {
    Words make{"ninja", "-C", "build"};
    // Which helpers and runtimes there are depends on the revision, and the default target has them all.
    const bool has_extras = !needs_.runtimes.empty() || needs_.offloads ||
                            std::any_of(needs_.tools.begin(), needs_.tools.end(), [](const auto& tool) {
                              return (tool.second.is_helper && tool.second.project != "lld") ||
                                     names_over_time(tool.first).size() > 1;
                            });
    for (const auto& [name, tool] : has_extras ? LlvmTools{} : needs_.tools) {
      if (!has(make, tool.target)) make.push_back(tool.target);
    }
    Words lines{shell_join(project_.plain_configuration(context_.repository, context_.bad_end)),
                shell_join(make), R"(export PATH="$PWD/build/bin:$PATH")"};
    if (host_system() == "Darwin" && needs_.projects().contains("clang"))
      lines.insert(lines.begin(), R"sh(export SDKROOT="${SDKROOT:-$(xcrun --show-sdk-path)}")sh");
    return lines;
  }

  // Tests are most of LLVM's files, and every project's are switched off.
  [[nodiscard]] Words unread_folders() const {
    if (context_.needs.checkout || context_.options.user_sets(R"(\w+_(INCLUDE|BUILD)_TESTS)")) return {};
    Words folders{"test"};
    for (const auto& project : context_.repository.list(context_.bad_end.tree, ""))
      folders.push_back(project + "/test");
    if (needs_.switches.contains("MLIR_INCLUDE_TESTS")) std::erase(folders, "mlir/test");
    return folders;
  }

  // Returns the targets that make them.
  Words find_tools(const NinjaManifest& manifest, const Programs& programs, Built& built) const {
    Words targets;
    for (const auto& [name, tool] : needs_.tools) {
      // A link has a target of its own, or else is made along with its program.
      Words choices = names_over_time(name);
      const bool was_renamed = choices.size() > 1;
      choices.push_back(tool.target);
      const auto target = std::find_if(choices.begin(), choices.end(), [&](const auto& choice) {
        return manifest.producer(choice) != nullptr;
      });
      if (target == choices.end()) {
        if (!tool.is_helper) built.missing.insert(name);
        continue;
      }
      if (!has(targets, *target)) targets.push_back(*target);
      const std::string& file = was_renamed ? *target : name;
      built.tools[name] = programs.contains(file) ? programs.at(file).path : fs::path("bin") / file;
    }
    return targets;
  }

  // Whichever of them the revision has; the bundler does not start without llvm-objcopy. Beside Clang, they
  // cost little more than their links.
  static void add_offload_tools(const Programs& programs, Built& built, Words& targets) {
    static const RE2 offload_tool("offload|link.*-wrapper$|-arch$|^llvm-objcopy$");
    for (const auto& [name, program] : programs) {
      if (!RE2::PartialMatch(name, offload_tool) || !built.tools.emplace(name, program.path).second) continue;
      if (!has(targets, program.targets.back())) targets.push_back(program.targets.back());
    }
  }

  // The links to a tool come with it. The rest are named as left out, so that one which the driver looks
  // for is built too. LLD is a project of its own, which the manifest may not know.
  static void list_other_programs(Programs programs, Built& built) {
    for (const auto& [name, tool] : well_known_llvm_tools()) {
      if (tool.project == "lld") programs.try_emplace(name, NinjaProgram{"bin/" + name, {name}});
    }
    std::set<fs::path> files(built.files.begin(), built.files.end());
    for (const auto& [name, program] : programs) {
      if (built.tools.contains(name)) continue;
      if (files.contains(fs::relative(built.root / program.path, built.root))) {
        built.tools[name] = program.path;
        files.insert(program.path);
      } else if (family_of(name) == ToolFamily::llvm) {
        built.features.insert(left_out_mark + name);
      }
    }
    built.files.assign(files.begin(), files.end());
  }

  Words runtime_targets(const NinjaManifest& manifest, const BuildSite& site,
                        std::set<std::string>& missing) const {
    const auto exists = [&](const std::string& target) { return manifest.producer(target) != nullptr; };
    const RuntimePlan plan = project_.runtimes(site);
    Words targets;
    std::copy_if(plan.targets.begin(), plan.targets.end(), std::back_inserter(targets), exists);
    if (targets.empty() && !plan.targets.empty())
      missing.insert(needs_.runtimes.begin(), needs_.runtimes.end());
    if (exists(plan.part_of_runtimes)) std::ranges::replace(targets, "runtimes", plan.part_of_runtimes);
    return targets;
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
    const auto projects = needs_.projects();
    const auto is_needed = [&](const fs::path& path) {
      if (is_within(path, "lib/clang")) return projects.contains("clang");
      if (is_runtime_path(path)) return !needs_.runtimes.empty();
      return project_.links_dynamically() &&
             (contains(path.filename().string(), ".so") || path.extension() == ".dylib");
    };
    for (const char* folder : {"lib", "include"}) {
      for (const auto& path : files_under(built.root, folder, is_needed)) files.insert(path);
    }
    built.files.assign(files.begin(), files.end());
  }

  BuilderContext context_;
  LlvmProject project_;
  const LlvmNeeds& needs_;
  UnusedOptions unused_options_;
  Words programs_;  // as last built
};

}  // namespace

std::unique_ptr<Builder> make_llvm_builder(const BuilderContext& context) {
  return std::make_unique<LlvmBuilder>(context, context.options.profile.value_or(Profile::fast));
}

}  // namespace bisect
