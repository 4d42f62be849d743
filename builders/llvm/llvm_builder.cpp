#include "builders/llvm/llvm_builder.h"

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "builders/common/toolchain_files.h"
#include "builders/llvm/llvm_project.h"

namespace bisect {
namespace {

LlvmNeeds checked_needs(const BuilderContext& context) {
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
  if (context.options.user_sets("LLVM_(EXPERIMENTAL_)?TARGETS_TO_BUILD")) {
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
  LlvmBuilder(const BuilderContext& context, Profile profile)
      : context_(context),
        project_(context, checked_needs(context), profile, true),
        needs_(project_.needs()) {}

  [[nodiscard]] std::string key() const override { return project_.key(); }
  [[nodiscard]] std::set<std::string> features() const override { return project_.features(); }

  [[nodiscard]] bool accepts(const std::set<std::string>& built) const override {
    const std::set<std::string> wanted = features();
    return std::includes(built.begin(), built.end(), wanted.begin(), wanted.end());
  }

  [[nodiscard]] std::optional<BuildGraph> graph(const BuildSite& site) const override {
    return project_.graph(site, programs_);
  }

  // Tests are most of LLVM's files, and every project's are switched off.
  [[nodiscard]] Words unread_folders() const override {
    if (context_.needs.checkout || context_.options.user_sets(R"(\w+_(INCLUDE|BUILD)_TESTS)")) return {};
    Words folders{"test"};
    for (const auto& project : context_.repository.list(context_.bad_end.tree, ""))
      folders.push_back(project + "/test");
    return folders;
  }

  [[nodiscard]] Words favoured_folders() const override { return project_.favoured_folders(); }
  [[nodiscard]] Profile profile() const override { return project_.profile(); }

  [[nodiscard]] std::string description() const override {
    Words names;
    for (const auto& [name, tool] : needs_.tools) names.push_back(name);
    return fmt::format("{}{}{} ({} profile)", fmt::join(names, ", "), needs_.back_ends.empty() ? "" : " for ",
                       fmt::join(needs_.back_ends, ", "), name_of(profile()));
  }

  [[nodiscard]] std::string compiler() const override { return project_.settings().compiler.version; }

  [[nodiscard]] Words instructions() const override {
    // Any back end may be named as experimental, and some must be.
    Words configure{
        "cmake",
        "-G",
        "Ninja",
        "-S",
        llvm_folder(context_.repository, context_.bad_end) == "" ? "." : "llvm",
        "-B",
        "build",
        "-DCMAKE_BUILD_TYPE=Release",
        profile() == Profile::release ? "-DLLVM_ENABLE_ASSERTIONS=OFF" : "-DLLVM_ENABLE_ASSERTIONS=ON"};
    if (!needs_.back_ends.contains("all"))
      append(configure, {"-DLLVM_TARGETS_TO_BUILD=", fmt::format("-DLLVM_EXPERIMENTAL_TARGETS_TO_BUILD={}",
                                                                 fmt::join(needs_.back_ends, ";"))});
    if (const auto projects = project_.projects(); !projects.empty())
      configure.push_back(fmt::format("-DLLVM_ENABLE_PROJECTS={}", fmt::join(projects, ";")));
    append(configure, context_.options.cmake_options);
    Words make{"ninja", "-C", "build"};
    for (const auto& [name, tool] : needs_.tools) make.push_back(tool.target);
    return {shell_join(configure), shell_join(make), R"(export PATH="$PWD/build/bin:$PATH")"};
  }

  [[nodiscard]] std::unique_ptr<Builder> optimised() const override {
    if (profile() != Profile::fast || context_.options.profile) return nullptr;
    return std::make_unique<LlvmBuilder>(context_, Profile::optimised);
  }

  BuildResult build(const BuildSite& site, Log& log) override {
    Built built{.features = features()};
    CMakeTree tree(project_.settings(), site, log);
    if (auto failure = project_.configure(tree, site, built.missing)) return {*failure, {}};
    if (!built.missing.empty()) return {built, {}};

    Words targets;
    const auto executables = tree.manifest().executables();
    for (const auto& [name, tool] : needs_.tools) {
      if (tree.manifest().producer(tool.target) == nullptr) built.missing.insert(name);
      if (!has(targets, tool.target)) targets.push_back(tool.target);
      built.tools[name] = executables.contains(name) ? executables.at(name) : fs::path("bin") / name;
    }
    if (!built.missing.empty()) return {built, {}};

    const ProcessResult result = project_.make(tree, site, targets, built.tools.begin()->second, log).result;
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
      if (is_within(path, "lib/clang")) return project_.projects().contains("clang");
      return project_.links_dynamically() &&
             (contains(path.filename().string(), ".so") || path.extension() == ".dylib");
    };
    for (const auto& path : files_under(built.root, "lib", is_needed)) files.insert(path);
    built.files.assign(files.begin(), files.end());
  }

  BuilderContext context_;
  LlvmProject project_;
  const LlvmNeeds& needs_;
  Words programs_;  // as last built
};

}  // namespace

std::unique_ptr<Builder> make_llvm_builder(const BuilderContext& context) {
  return std::make_unique<LlvmBuilder>(context, context.options.profile.value_or(Profile::fast));
}

}  // namespace bisect
