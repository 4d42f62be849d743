// The builders that test the checkout itself: `script` runs the user's build command first, `none` does not.
#include <csignal>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "builders/build_errors.h"
#include "builders/ccache.h"
#include "builders/registry.h"
#include "builders/toolchain_files.h"

namespace bisect {
namespace {

// The programs that the recipe names, wherever such a build usually leaves them.
Built checkout_as_toolchain(const BuildSite& site, const BuilderContext& context) {
  Built built{.root = site.source, .runs_in_checkout = true};
  for (const fs::path& folder : {site.area / "bin", site.area, site.source / "build/bin", site.source / "build",
                                 site.source / "bin", site.source}) {
    for (const auto& command : context.needs.commands) {
      if (!contains(command[0], "/") && is_executable(folder / command[0])) {
        built.tools.emplace(command[0], folder / command[0]);
        if (!has(built.search_path, folder)) built.search_path.push_back(folder);
      }
    }
  }
  // A tool that the bad end has in its tree is under test, even at a revision that lacks it.
  for (const auto& program : context.needs.subjects) {
    if (!contains(program, "/") && !built.tools.contains(program) &&
        context.repository.read(context.bad_end.tree, "bin/" + program)) {
      built.missing.insert(program);
    }
  }
  return built;
}

class NoneBuilder : public Builder {
 public:
  explicit NoneBuilder(BuilderContext context) : context_(std::move(context)) {}

  [[nodiscard]] std::string key() const override { return "none"; }
  [[nodiscard]] std::string profile() const override { return "none"; }
  [[nodiscard]] std::string description() const override { return "nothing; each checkout is tested as it is"; }
  [[nodiscard]] bool compiles() const override { return false; }
  BuildResult build(const BuildSite& site, Log& /*log*/) override { return {checkout_as_toolchain(site, context_), {}}; }

 private:
  BuilderContext context_;
};

class ScriptBuilder : public Builder {
 public:
  explicit ScriptBuilder(BuilderContext context) : context_(std::move(context)), command_(context_.options.command) {
    Hasher hasher;
    hasher.add("script").add(command_);
    const Words words = shell_split(command_);
    for (size_t i = 0; i < words.size(); ++i) {
      // A build script that the repository does not track is the user's own, and is the same for every revision.
      const std::string name = fs::path(words[i]).lexically_normal();
      const bool is_script = i == 0 ? contains(words[0], "/") : name.ends_with(".sh") || name.ends_with(".py");
      if (!is_script || !is_file(name) || context_.repository.has_path(context_.bad_end.tree, name)) continue;
      hasher.add_file(name);
      if (const size_t at = command_.find(words[i]); fs::path(name).is_relative() && at != std::string::npos) {
        command_.replace(at, words[i].size(), shell_quote(fs::absolute(name).string()));
      }
    }
    key_ = hasher.add_all(compiler_variables()).hex();
  }

  [[nodiscard]] std::string key() const override { return key_; }
  [[nodiscard]] std::string profile() const override { return "script"; }
  [[nodiscard]] std::string description() const override { return "with " + context_.options.command; }
  [[nodiscard]] bool runs_user_commands() const override { return true; }

  BuildResult build(const BuildSite& site, Log& log) override {
    const fs::path prefix = site.area / "prefix";
    fs::remove_all(prefix);
    fs::create_directories(prefix);
    const Ccache ccache(context_.ccache_folder, site);
    Environment environment = ccache.environment();
    environment.insert({{"BISECT_REVISION", site.revision.id},
                        {"BISECT_SOURCE", site.source},
                        {"BISECT_BUILD", site.area},
                        {"BISECT_PREFIX", prefix}});
    const ProcessResult result = run_process({.argv = {"sh", "-c", command_},
                                              .folder = site.source,
                                              .environment = environment,
                                              .on_tick = [&] { log.show({.what = "building"}); },
                                              .merge_errors = true,
                                              .end_strays = false});
    const BuildWork work = ccache.work();
    if (!result.ok()) {
      Unbuildable failure = diagnose_build(result, site.source);
      if (result.code == 128 + SIGKILL) throw MachineError("the build command was killed: {}", failure.first_error);
      return {failure, work};
    }
    if (fs::is_empty(prefix)) return {checkout_as_toolchain(site, context_), work};
    Built built = prefix_as_toolchain(prefix);
    if (mentions_path(built, site.source.parent_path())) built.files.clear();
    return {built, work};
  }

 private:
  BuilderContext context_;
  std::string command_;
  std::string key_;
};

}  // namespace

std::unique_ptr<Builder> make_none_builder(const BuilderContext& context) {
  return std::make_unique<NoneBuilder>(context);
}

std::unique_ptr<Builder> make_script_builder(const BuilderContext& context) {
  return std::make_unique<ScriptBuilder>(context);
}

}  // namespace bisect
