#include "builders/script/script_builder.h"

#include <csignal>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "builders/cmake/llvm_layer.h"
#include "builders/common/build_errors.h"
#include "builders/common/ccache.h"
#include "builders/common/programs_under_test.h"
#include "builders/common/toolchain_files.h"
#include "builders/script/user_command.h"

namespace bisect {
namespace {

constexpr const char* folders_in_checkout = "$PWD/build/bin:$PWD/build:$PWD/bin:$PWD";

// For a build that leaves its programs in a folder of its own choice. The one nearest to the top is taken.
void add_programs_made(Built& built, const BuildSite& site, const BuilderContext& context) {
  std::set<std::string> wanted;
  for (const auto& command : context.needs.commands) {
    if (!contains(command[0], "/") && !built.tools.contains(command[0])) wanted.insert(command[0]);
  }
  std::multimap<std::ptrdiff_t, fs::path> found;
  for (const fs::path& top : wanted.empty() ? std::vector<fs::path>{} : std::vector{site.source, site.area}) {
    walk_folder(top, [&](const fs::path& path, const struct stat& /*status*/) {
      if (!wanted.contains(path.filename()) || !is_executable(path)) return;
      if (top == site.area ||
          !Repository(site.source).has_path(site.revision.tree, path.lexically_relative(top)))
        found.emplace(std::distance(path.begin(), path.end()), path);
    });
  }
  for (const auto& [depth, path] : found) built.tools.emplace(path.filename(), path);
}

// The programs that the recipe names, wherever such a build usually leaves them.
Built checkout_as_toolchain(const BuildSite& site, const BuilderContext& context) {
  Built built{.root = site.source, .runs_in_checkout = true};
  for (const fs::path& folder : {site.area / "bin", site.area, site.source / "build/bin",
                                 site.source / "build", site.source / "bin", site.source}) {
    for (const auto& command : context.needs.commands) {
      if (!contains(command[0], "/") && is_executable(folder / command[0])) {
        built.tools.emplace(command[0], folder / command[0]);
        if (!has(built.search_path, folder)) built.search_path.push_back(folder);
      }
    }
  }
  if (!context.options.command.empty()) add_programs_made(built, site, context);
  built.missing = missing_programs(site, built.tools, context.needs.subjects);
  return built;
}

class NoneBuilder : public Builder {
 public:
  explicit NoneBuilder(BuilderContext context) : context_(std::move(context)) {}

  BuildResult build(const BuildSite& site, Log& /*log*/) override {
    return {checkout_as_toolchain(site, context_), {}};
  }

 private:
  [[nodiscard]] BuilderFacts gather_facts() const override {
    return {.key = "none",
            .profile = Profile::none,
            .description = "none; each checkout is tested as it is",
            .instructions = {fmt::format(R"(export PATH="{}:$PATH")", folders_in_checkout)},
            .compiles = false};
  }

  BuilderContext context_;
};

class ScriptBuilder : public Builder {
 public:
  explicit ScriptBuilder(BuilderContext context) : context_(std::move(context)), command_(context_, true) {}

  BuildResult build(const BuildSite& site, Log& log) override {
    if (auto failure = context_.llvm ? context_.llvm->provide_all() : std::nullopt) return {*failure, {}};
    // The command may run ccache with settings of its own, so for a proof it reads no cache.
    BuildSite unread = site;
    if (unread.clean) unread.clean->may_read = false;
    const Ccache ccache(context_.ccache_folder, unread);
    Environment environment = ccache.environment();
    if (context_.llvm) environment.merge(context_.llvm->variables());
    environment.insert({{"BISECT_SOURCE", site.source}, {"BISECT_BUILD", site.area}});
    const ProcessResult result = command_.run(site, site.source, environment, log);
    const fs::path prefix = UserCommand::prefix(site);
    const BuildWork work = ccache.work();
    if (!result.ok()) {
      Unbuildable failure = diagnose_build(result, site.source);
      if (result.code == 128 + SIGKILL)
        throw MachineError("the build command was killed: {}", failure.first_error);
      return {failure, work};
    }
    if (fs::is_empty(prefix)) return {checkout_as_toolchain(site, context_), work};
    Built built = prefix_as_toolchain(prefix);
    built.missing = missing_programs(site, built.tools, context_.needs.subjects);
    if (mentions_path(built, site.source.parent_path())) built.files.clear();
    return {built, work};
  }

 private:
  [[nodiscard]] BuilderFacts gather_facts() const override {
    Words instructions = command_.by_hand();
    instructions.push_back(fmt::format(
        R"(export PATH="$BISECT_PREFIX/bin:$BISECT_BUILD/bin:$BISECT_BUILD:{}:$PATH")", folders_in_checkout));
    return {.key = Hasher()
                       .add("script")
                       .add(command_.key() + (context_.llvm ? context_.llvm->key() : ""))
                       .add_all(compiler_variables())
                       .hex(),
            .profile = Profile::script,
            .description = "with your build command",
            .instructions = instructions,
            .runs_user_commands = true};
  }

  BuilderContext context_;
  UserCommand command_;
};

}  // namespace

std::unique_ptr<Builder> make_none_builder(const BuilderContext& context) {
  return std::make_unique<NoneBuilder>(context);
}

std::unique_ptr<Builder> make_script_builder(const BuilderContext& context) {
  return std::make_unique<ScriptBuilder>(context);
}

}  // namespace bisect
