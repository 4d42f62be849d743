// Asks the user's command for a revision's binaries, from manyclangs or a CI archive, say.
#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "builders/llvm/llvm_needs.h"
#include "builders/registry.h"
#include "builders/toolchain_files.h"
#include "builders/user_command.h"

namespace bisect {
namespace {

constexpr int not_available_status = 125;

class PrebuiltBuilder : public Builder {
 public:
  explicit PrebuiltBuilder(BuilderContext context) : context_(std::move(context)), command_(context_, false) {
    for (const auto& [name, tool] : work_out_llvm_needs(context_.needs, well_known_llvm_tools()).tools) {
      if (std::islower(name[0]) != 0 && name != "count" && name != "not") under_test_.insert(name);
    }
  }

  [[nodiscard]] std::string key() const override {
    return Hasher().add("prebuilt").add(command_.key()).add(folder_.string()).hex();
  }
  [[nodiscard]] std::set<std::string> features() const override { return context_.needs.subjects; }
  [[nodiscard]] std::string profile() const override { return "prebuilt"; }
  [[nodiscard]] std::string description() const override {
    return "nothing; binaries come from " + context_.options.command;
  }
  [[nodiscard]] bool compiles() const override { return false; }
  [[nodiscard]] bool needs_checkout() const override { return false; }

  [[nodiscard]] bool accepts(const std::set<std::string>& tools) const override {
    return std::includes(tools.begin(), tools.end(), under_test_.begin(), under_test_.end());
  }

  BuildResult build(const BuildSite& site, Log& log) override {
    const ProcessResult result = command_.run(site, folder_, {}, log);
    const std::string said = shorten(trim(printable(result.output)), 2000);
    // An archive may gain the revision later, so its absence is not remembered.
    if (result.ending == Ending::exited && result.code == not_available_status) {
      return {
          Unbuildable{.first_error = "there are no prebuilt binaries for it", .log = said, .lasting = false},
          {}};
    }
    if (!result.ok()) {
      throw MachineError(
          "the command for prebuilt binaries failed on {}. For a revision that it lacks it should exit with "
          "125. {}",
          short_id(site.revision.id), said);
    }
    Built built = prefix_as_toolchain(UserCommand::prefix(site));
    if (built.tools.empty())
      throw UsageError("the command for prebuilt binaries left no programs in $BISECT_PREFIX/bin.");
    for (const auto& [name, path] : built.tools) built.features.insert(name);
    for (const auto& program : context_.needs.subjects) {
      if (const auto name = match_tool(program, built.features)) under_test_.insert(*name);
    }
    for (const auto& name : under_test_) {
      if (!built.tools.contains(name)) built.missing.insert(name);
    }
    return {built, {}};
  }

 private:
  BuilderContext context_;
  UserCommand command_;
  fs::path folder_ = fs::current_path();
  std::set<std::string> under_test_;  // never taken from the system
};

}  // namespace

std::unique_ptr<Builder> make_prebuilt_builder(const BuilderContext& context) {
  return std::make_unique<PrebuiltBuilder>(context);
}

}  // namespace bisect
