#include "builders/script/prebuilt_builder.h"

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "builders/common/programs_under_test.h"
#include "builders/common/toolchain_files.h"
#include "builders/script/user_command.h"

namespace bisect {
namespace {

constexpr int not_available_status = 125;

class PrebuiltBuilder : public Builder {
 public:
  explicit PrebuiltBuilder(BuilderContext context)
      : context_(std::move(context)), command_(context_, false) {}

  BuildResult build(const BuildSite& site, Log& log) override {
    const ProcessResult result = command_.run(site, folder_, {}, log);
    const std::string said = shorten(trim(printable(result.output)), 2000);
    // An archive may gain the revision later, so its absence is not remembered.
    if (result.ending == Ending::exited && result.code == not_available_status) {
      return {Unbuildable{.first_error = "no prebuilt binaries; another --builder can build it",
                          .log = said,
                          .lasting = false},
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
    built.missing = missing_programs(site, built.tools, context_.needs.subjects);
    return {built, {}};
  }

 private:
  [[nodiscard]] BuilderFacts gather_facts() const override {
    Words instructions = command_.by_hand();
    instructions.emplace_back(R"(export PATH="$BISECT_PREFIX/bin:$PATH")");
    return {.key = Hasher().add("prebuilt").add(command_.key()).add(folder_.string()).hex(),
            .features = context_.needs.subjects,
            .profile = Profile::prebuilt,
            .description = "none; binaries come from your command",
            .instructions = instructions,
            .compiles = false,
            .needs_checkout = false};
  }

  BuilderContext context_;
  UserCommand command_;
  fs::path folder_ = fs::current_path();
};

}  // namespace

std::unique_ptr<Builder> make_prebuilt_builder(const BuilderContext& context) {
  return std::make_unique<PrebuiltBuilder>(context);
}

}  // namespace bisect
