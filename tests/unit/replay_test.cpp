#include "tests/bench/replay.h"

#include <gmock/gmock.h>

namespace bisect {
namespace {

// Each of 200 steps edits a file of its own. Every tenth also edits a header that all of them include.
Recording ordinary_history() {
  constexpr std::uint32_t steps = 200;
  Recording recording{.commits = {""}, .clues = {{}}};
  CostModel& costs = recording.problem.costs;
  costs = {.unit_seconds = std::vector<double>(steps + 1, 1), .file_users = {{}}, .step_files = {{}}};
  recording.problem.moves.emplace_back();
  for (std::uint32_t step = 1; step <= steps; ++step) {
    costs.file_users[0].push_back(step);
    costs.file_users.push_back({step});
    costs.step_files.push_back(step % 10 == 0 ? Numbers{0, step} : Numbers{step});
    recording.problem.moves.push_back({{costs.step_files.back(), Fit::whole}});
    recording.clues.push_back({.relevance = Relevance::certain});
    recording.commits.push_back(std::to_string(step));
  }
  recording.problem.prior = prior_from(recording.clues, 0.02);
  return recording;
}

TEST(Replay, GoesTheSameWayOnceTheRecordingHasBeenSaved) {
  Recording recording = ordinary_history();
  recording.clues[77].trace_file = "lower.cpp";
  const ScratchFolder folder(fs::temp_directory_path());
  recording.save(folder.path() / "recording.json");
  const Recording loaded = Recording::load(folder.path() / "recording.json");
  const Replayed planned = ReplayOracle(loaded, {.culprit = 77}).run();
  EXPECT_EQ(planned.actions, ReplayOracle(recording, {.culprit = 77}).run().actions);
  EXPECT_LT(planned.builds, 2.2);
  EXPECT_GT(ReplayOracle(loaded, {.culprit = 77, .halves = true}).run().builds, 5);
}

TEST(Replay, EvenAStrongSuspectIsMovedBeforeItIsBuilt) {
  Recording recording = ordinary_history();
  recording.clues[33].gain_from_name = 800;
  recording.clues[155].gain_from_name = 100;
  EXPECT_LT(ReplayOracle(recording, {.culprit = 155}).run().builds, 2.2);
}

TEST(Replay, ALeadNearTheUnbuiltGoodEndIsBuiltNext) {
  for (const size_t culprit : {2, 6, 13}) {
    Recording recording = ordinary_history();
    recording.clues[culprit].gain_from_name = 200;
    const Words actions = ReplayOracle(recording, {.culprit = culprit}).run().actions;
    EXPECT_THAT(actions, testing::Not(testing::Contains(testing::StartsWith("probe"))));
  }
}

TEST(Replay, AChangeInTwoStepsCostsHardlyMoreThanOneInOne) {
  Recording recording = ordinary_history();
  recording.clues[74].trace_file = "lower.cpp";
  recording.verdicts[74] = Verdict::other_failure;
  const Replayed replayed = ReplayOracle(recording, {.culprit = 74, .is_recorded = true}).run();
  EXPECT_THAT(replayed.actions,
              testing::IsSupersetOf({testing::HasSubstr(" 73: good"), testing::HasSubstr(" 75: bad")}));
  EXPECT_LT(replayed.builds, 3.2);
}

}  // namespace
}  // namespace bisect
