#include "src/prove/proof.h"

#include <gmock/gmock.h>

#include <random>

namespace bisect {
namespace {

const Failure sought_crash{.kind = FailureKind::crash};
const Failure sought_hang{.kind = FailureKind::hang};

Outcome failing_with(const Failure& failure, double limit) {
  return {.cells = {{"", CellStatus::failed, failure}}, .time_limit = limit};
}

// p passes, f crashes, h hangs, s takes 50 s and passes, and u cannot be tested.
Outcome outcome_for(char letter, double limit) {
  if (letter == 'f') return failing_with(sought_crash, limit);
  if (letter == 'h' || (letter == 's' && limit < 50)) return failing_with(sought_hang, limit);
  if (letter == 'u') return {.cells = {{.status = CellStatus::skipped}}, .time_limit = limit};
  return {.cells = {{.seconds = letter == 's' ? 50.0 : 1.0}}, .time_limit = limit};
}

// Three releases, of which 2 is claimed to be bad and 1 to be good. 3 may be the bad end.
class ScriptedTrials : public Trials {
 public:
  using Script = std::function<char(const std::string& release, size_t earlier_runs)>;

  explicit ScriptedTrials(Script script) : script_(std::move(script)) {}

  Trial hold(const Claim& claim) override {
    const auto run = [&](const Supply& supply, double limit) {
      const std::string& release = std::get<Toolchain>(supply.product).revision;
      limits[release].push_back(limit);
      return outcome_for(script_(release, limits[release].size() - 1), limit);
    };
    return hold_trial(claim, sides_, {.run = run, .tick = 0});
  }

  bool proves(const Failure& sought, std::optional<FailureRates> flaky = {},
              const std::optional<Revision>& bad_end = {}) {
    const Claim claim{
        {{{"2"}, Verdict::bad}, {{"1"}, Verdict::good}}, {.reference = {{"", sought}}}, flaky, 20, 160};
    return std::holds_alternative<Proof>(prove(claim, bad_end, *this));
  }

  std::map<std::string, std::vector<double>> limits;

 private:
  Script script_;
  InstalledToolchains releases_{{{{1}, {"1"}}, {{2}, {"2"}}, {{3}, {"3"}}}};
  Sides sides_{releases_};
};

// The last letter of each goes on for ever.
ScriptedTrials::Script letters(const Words& by_release) {
  return [=](const std::string& release, size_t run) {
    const std::string& its = by_release.at(std::stoul(release) - 1);
    return its[std::min(run, its.size() - 1)];
  };
}

TEST(Proof, NeedsEachSideToBehaveTwiceAndNeverOtherwise) {
  const std::vector<std::tuple<std::string, std::string, bool>> rows{
      {"p", "f", true},   {"up", "f", true},  {"p", "fuf", true}, {"pf", "f", false}, {"fp", "f", false},
      {"p", "fp", false}, {"p", "pf", false}, {"p", "p", false},  {"f", "f", false},  {"u", "f", false},
      {"pu", "f", false}, {"h", "f", false},  {"p", "h", false}};
  for (const auto& [good, bad, holds] : rows)
    EXPECT_EQ(ScriptedTrials(letters({good, bad})).proves(sought_crash), holds) << good << " " << bad;
}

TEST(Proof, AHangMustOutlastTheLongLimitOnce) {
  ScriptedTrials hangs(letters({"p", "h"}));
  EXPECT_TRUE(hangs.proves(sought_hang));
  EXPECT_THAT(hangs.limits["2"], testing::ElementsAre(20, 160));
  EXPECT_THAT(hangs.limits["1"], testing::ElementsAre(20, 20));
  EXPECT_FALSE(ScriptedTrials(letters({"p", "s"})).proves(sought_hang));
  EXPECT_FALSE(ScriptedTrials(letters({"p", "hf"})).proves(sought_hang));
}

TEST(Proof, ADoubtfulBadEndMustShowTheSameFailure) {
  EXPECT_TRUE(ScriptedTrials(letters({"p", "f", "f"})).proves(sought_crash, {}, Revision{"3"}));
  EXPECT_FALSE(ScriptedTrials(letters({"p", "f", "p"})).proves(sought_crash, {}, Revision{"3"}));
  EXPECT_FALSE(ScriptedTrials(letters({"p", "f", "h"})).proves(sought_crash, {}, Revision{"3"}));
}

// The search has measured a rate of 0.6, rightly or not.
size_t proven_of_200(double when_good, double when_bad) {
  std::mt19937 rng(1);
  size_t proven = 0;
  for (int trial = 0; trial < 200; ++trial) {
    ScriptedTrials trials([&](const std::string& release, size_t /*run*/) {
      return std::bernoulli_distribution(release == "1" ? when_good : when_bad)(rng) ? 'f' : 'p';
    });
    proven += trials.proves(sought_crash, FailureRates{0.6, 0}) ? 1 : 0;
  }
  return proven;
}

TEST(Proof, TellsFlakySidesApartOnlyIfTheyDiffer) {
  EXPECT_GE(proven_of_200(0, 0.6), 198);
  for (const double rate : {0.1, 0.3, 0.6}) EXPECT_EQ(proven_of_200(rate, rate), 0) << rate;
}

}  // namespace
}  // namespace bisect
