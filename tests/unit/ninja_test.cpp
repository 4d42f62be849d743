#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "builders/ninja/ninja_programs.h"
#include "builders/ninja/ninja_runner.h"

namespace bisect {
namespace {

std::string figure_of(const Activity& activity) {
  return activity.total == 0 ? activity.what : fmt::format("{}/{}", activity.done, activity.total);
}

std::string figure_after(NinjaProgress& progress, const Words& lines) {
  for (const auto& line : lines) progress.read(line + " Building");
  return figure_of(progress.activity());
}

TEST(NinjaProgress, CountsOnThroughTheRunsOfABuild) {
  NinjaProgress progress;
  progress.begin_run({.steps = 984, .steps_elsewhere = 16});
  EXPECT_EQ(figure_after(progress, {}), "0/1000");
  EXPECT_EQ(figure_after(progress, {"[1/195]", "[126/195]"}), "126/1000");
  EXPECT_EQ(figure_after(progress, {"[190/190]"}), "190/995");
  progress.begin_run({.is_last_run = true, .steps = 789, .steps_elsewhere = 16});
  EXPECT_EQ(figure_after(progress, {"[1/700]", "[699/700]"}), "889/906");
  EXPECT_EQ(figure_after(progress, {"[1/900]", "[800/900]"}), "1689/1806");  // a nested Ninja's
}

TEST(NinjaProgress, PromisesNoEndToRoundsThatNobodyCanCount) {
  NinjaProgress progress;
  progress.begin_run({});
  EXPECT_EQ(figure_after(progress, {"[1/2]", "[2/2]"}), "building, 2 steps so far");
  progress.begin_run({});
  EXPECT_EQ(figure_after(progress, {"[1/3]"}), "building, 3 steps so far");
  EXPECT_FALSE(progress.activity().seconds_left);
}

TEST(NinjaRunner, ShowsTheWholeBuildsTotalInItsFirstRun) {
  struct Totals : Log {
    void show(const Activity& activity) override { seen.insert(activity.total); }
    std::set<size_t> seen;
  } totals;
  const ScratchFolder area(fs::temp_directory_path());
  write_file(
      area.path() / "build/build.ninja",
      "rule slow\n  command = sleep 0.5 && touch $out\nrule quick\n  command = touch $out\n"
      "build table: slow\nbuild object: quick table\nbuild program: slow object\n"
      "build glob: phony\nrule check\n  command = true\n  restat = 1\nbuild build.ninja: check glob\n");
  NinjaRunner ninja({.source = area.path() / "source", .area = area.path()}, area.path() / "ccache", 1,
                    totals);
  ninja.aim_at({"program"});
  ASSERT_TRUE(ninja.make({"table"}, "build.ninja").ok());
  EXPECT_EQ(totals.seen, std::set<size_t>{3});
}

TEST(NinjaPrograms, IncludeSecondNames) {
  const ScratchFolder folder(fs::temp_directory_path());
  const std::string top = folder.path();
  write_file(
      folder.path() / "build.ninja",
      fmt::format("build sub/app: C_EXECUTABLE_LINKER__app a.o\n"
                  "  POST_BUILD = cd {0}/sub && cmake -E create_symlink app linked && strip app && "
                  "cp {0}/sub/app \"{0}/bin/a copy\" && cp app /outside/app2 && cp app {0} && cp a.c b.c\n"
                  "build CMakeFiles/alias: CUSTOM_COMMAND\n  COMMAND = cd {0} && ln -sf sub/app late\n",
                  top));
  Words found;
  for (const auto& [name, program] : programs_of(NinjaManifest(folder.path())))
    found.push_back(fmt::format("{}: {}", program.path.string(), fmt::join(program.targets, " ")));
  EXPECT_THAT(found, testing::ElementsAre("bin/a copy: sub/app", "sub/app: sub/app",
                                          "late: sub/app CMakeFiles/alias", "sub/linked: sub/app"));
}

}  // namespace
}  // namespace bisect
