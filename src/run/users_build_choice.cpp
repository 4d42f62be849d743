#include "src/run/users_build_choice.h"

#include <fmt/format.h>

namespace bisect {
namespace {

fs::path folder_named(const Request& request, const Needs& needs) {
  if (!request.build_dir.empty()) return request.build_dir;
  for (const auto& program : needs.subjects) {
    if (!contains(program, "/")) continue;
    if (const auto folder = build_folder_holding((fs::path(request.folder) / program).lexically_normal()))
      return *folder;
  }
  return {};
}

// "" if nothing does.
std::string what_rules_it_out(const Request& request, const BuilderContext& context) {
  const Needs& needs = context.needs;
  if (!has(Words{"llvm", "cmake"}, request.build.builder) || !request.build.layer.folder.empty())
    return "only the llvm and cmake builders can start from one, and without --layer";
  if (context.llvm_source) return "each revision is built over the LLVM that it pins";
  if (request.on_fleet) return "a fleet builds on other machines";
  if (needs.checkout) return "a script runs in a checkout, and makes its own build";
  if (request.bad.empty()) return "it needs --bad";
  if (request.strategy != Strategy::plan) return "halving makes no transplants";
  const bool measures = std::any_of(request.recipes.begin(), request.recipes.end(),
                                    [](const RecipeSpec& recipe) { return !recipe.metric.empty(); });
  return measures ? "a metric can be compared only between builds with the same settings" : "";
}

// A shell finds such a program by itself, so no toolchain's can take its place.
void warn_of_fixed_programs(const Request& request, RunRecorder& recorder) {
  for (const auto& recipe : request.recipes) {
    for (const auto& command : recipe.inner_commands) {
      if (!contains(command[0], "/") ||
          !build_folder_holding((fs::path(request.folder) / command[0]).lexically_normal()))
        continue;
      recorder.note(fmt::format(
          "A shell runs {}, so that is the same program at every revision. To test each revision's, "
          "call it {} and give its folder with --build-dir.",
          command[0], fs::path(command[0]).filename().string()));
    }
  }
}

}  // namespace

void note_unused_build(const fs::path& folder, const std::string& reason, RunRecorder& recorder) {
  recorder.note(fmt::format("The build in {} is not used: {}{}", folder.string(), reason,
                            reason.ends_with('.') ? "" : "."));
}

std::unique_ptr<UsersToolchains> open_users_build(const Request& request, const BuilderContext& context,
                                                  BuiltToolchains& own, ToolchainSource& next,
                                                  const Home& home, RunRecorder& recorder) {
  warn_of_fixed_programs(request, recorder);
  const fs::path folder = folder_named(request, context.needs);
  if (folder.empty() || request.task != Task::search || !request.build.pinned_by.empty()) return nullptr;
  try {
    if (next.stock(context.bad_end).has_objects)
      throw UnusableBuild("bisect has its own build of the bad end");
    if (const std::string reason = what_rules_it_out(request, context); !reason.empty())
      throw UnusableBuild(reason);
    recorder.show({.what = "reading " + folder.string()});
    return std::make_unique<UsersToolchains>(folder, context, own, next, home, recorder);
  } catch (const UnusableBuild& reason) {
    note_unused_build(folder, reason.what(), recorder);
    return nullptr;
  }
}

}  // namespace bisect
