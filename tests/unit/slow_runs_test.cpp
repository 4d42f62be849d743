// Searches whose test takes longer than a real test could wait. Its time is only pretended.
#include <gtest/gtest.h>

#include "src/search/investigation.h"
#include "src/search/reproduction.h"
#include "src/search/restarts.h"

namespace bisect {
namespace {

// Release 1 passes at once. 2 passes after `seconds`, and 3 crashes after `seconds_to_crash`.
class SlowRecipe : public Recipe {
 public:
  SlowRecipe(double seconds, double seconds_to_crash)
      : seconds_{{"1", 0.1}, {"2", seconds}, {"3", seconds_to_crash}} {}

  [[nodiscard]] std::string name() const override { return "slow"; }
  [[nodiscard]] std::string key() const override { return "slow"; }
  [[nodiscard]] Needs needs() const override { return {}; }
  [[nodiscard]] std::optional<double> time_limit() const override { return std::nullopt; }
  [[nodiscard]] std::string reproducer(const std::string& /*cell*/,
                                       const Failure& /*failure*/) const override {
    return "";
  }
  [[nodiscard]] Outcome run(const Toolchain& toolchain, const RunConditions& conditions) const override {
    Cell cell{.seconds = std::min(seconds_.at(toolchain.revision), conditions.time_limit)};
    if (toolchain.revision == "3") cell.failure = Failure{.kind = FailureKind::crash};
    if (cell.seconds == conditions.time_limit) cell.failure = Failure{.kind = FailureKind::hang};
    if (cell.failure) cell.status = CellStatus::failed;
    return {.cells = {cell}, .time_limit = conditions.time_limit};
  }

 private:
  std::map<std::string, double> seconds_;
};

RecipeRecord search_with(const std::shared_ptr<Recipe>& recipe) {
  const ScratchFolder folder(fs::temp_directory_path());
  Store store(folder.path() / "bisect.db");
  Log silent;
  RunRecorder recorder(store, store.open_run("slow", ""), silent);
  InstalledToolchains releases({{{1}, {"1", "1"}}, {{2}, {"2", "2"}}, {{3}, {"3", "3"}}});
  const ReleaseLine line(releases.revisions());
  Sides sides(releases);
  LocalRunner runner(recipe, releases, sides, recorder, {.scratch = folder.path()}, std::nullopt);
  runner.tick = 0;
  Prober prober(recipe, runner, recorder, {.number = 0});
  for (int start = 0; start < 4; ++start) {
    try {
      RecipeRecord record;
      RouteHints hints(line, runner, prober, recorder, Strategy::halve, {});
      shows_failure({line.revision("3")}, prober, record, recorder);
      Investigation(line, line.revision("3"), prober, hints, recorder, record, Until::verified, 1)
          .run(line.revision("1"), std::nullopt, Find::implied);
      return record;
    } catch (const StartAgain&) {
      continue;
    }
  }
  return {};
}

TEST(SlowRuns, AreNotTakenForHangs) {
  for (const auto& [seconds, seconds_to_crash] :
       {std::pair(6.0, 0.1), {15.0, 25.0}, {25.0, 25.0}, {150.0, 150.0}}) {
    const RecipeRecord record = search_with(std::make_shared<SlowRecipe>(seconds, seconds_to_crash));
    ASSERT_EQ(record.findings.size(), 1) << seconds;
    EXPECT_TRUE(record.findings[0].finding.verified) << seconds;
    EXPECT_EQ(record.findings[0].finding.revision, "3") << seconds;
    EXPECT_EQ(record.failure.value().kind, FailureKind::crash) << seconds;
  }
}

}  // namespace
}  // namespace bisect
