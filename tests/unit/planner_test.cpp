#include "bisect/search/planner.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "bisect/search/allowance.h"
#include "bisect/search/belief.h"
#include "bisect/search/forecast.h"
#include "bisect/search/prior.h"
#include "bisect/search/probe_prices.h"
#include "tests/unit/properties.h"

namespace bisect {
namespace {

// A history with one culprit, and everything about it that could mislead a planner.
struct World {
  Problem problem;
  size_t culprit = 0;
  size_t mask = 0;               // undoing this earlier step cures too; 0 for none
  std::set<size_t> broken;       // positions
  double lying_transplants = 0;  // the share that give a random result
};

struct Search {
  Bracket bracket;
  size_t probes = 0;
  size_t transplants = 0;
  double seconds = 0;
  std::optional<TimeLeft> first_estimate;
  bool said_it_is_halving = false;
};

World random_world(const std::function<std::uint32_t(size_t)>& below, size_t steps) {
  World world{.culprit = below(steps + 1)};
  world.mask = world.culprit > 1 && below(3) == 0 ? 1 + below(world.culprit - 1) : 0;
  CostModel& costs = world.problem.costs;
  costs.build_overhead = 0.01 * (1 + below(100));
  for (std::uint32_t unit = 0; unit < 30; ++unit) {
    costs.unit_seconds.push_back(1 + below(20));
    costs.file_users.push_back({unit});
  }
  Numbers& wide_header = costs.file_users.emplace_back();
  for (std::uint32_t unit = 0; unit < 25; ++unit) wide_header.push_back(unit);
  for (size_t step = 0; step <= steps; ++step) {
    world.problem.prior.push_back(std::pow(10.0, -static_cast<double>(below(6))));
    const Numbers files = step == 0 || below(2) == 0 ? Numbers{} : Numbers{below(10) == 0 ? 30 : below(30)};
    costs.step_files.push_back(files);
    world.problem.moves.push_back(files.empty() ? Moves{} : Moves{{files, Fit::whole}});
  }
  return world;
}

Search search_in(const World& world, std::mt19937& rng) {
  Evidence evidence{.probes = {{world.problem.last(), {Verdict::bad}}}, .built = {world.problem.last()}};
  for (Search search;;) {
    const Plan plan = plan_next(world.problem, evidence);
    search.seconds += plan.seconds;
    search.said_it_is_halving |= plan.is_halving;
    if (!search.first_estimate) search.first_estimate = time_left(world.problem, evidence, plan, false);
    if (const auto* probe = std::get_if<Probe>(&plan.action)) {
      const size_t at = probe->position;
      enter_probe(evidence, plan);
      const Verdict verdict = at >= world.culprit ? Verdict::bad : Verdict::good;
      const bool is_new =
          evidence.probes.emplace(at, Sighting{world.broken.contains(at) ? Verdict::unbuildable : verdict})
              .second;
      if (!is_new) throw std::logic_error("a position was probed twice");
      if (!world.broken.contains(at)) evidence.built.insert(at);
      ++search.probes;
    } else if (const auto* transplant = std::get_if<Transplant>(&plan.action)) {
      Experiment experiment{.base = transplant->base};
      for (const auto& [step, move] : transplant->moves) experiment.steps[step] = move.fit;
      const bool flips = experiment.steps.contains(world.culprit) ||
                         (transplant->base >= world.culprit && experiment.steps.contains(world.mask));
      experiment.result = flips ? Experiment::Result::flipped : Experiment::Result::unchanged;
      if (std::bernoulli_distribution(world.lying_transplants)(rng))
        experiment.result = Experiment::Result(rng() % 3);
      enter_transplant(evidence, plan, experiment);
      if (++search.transplants > 20 * world.problem.prior.size())
        throw std::logic_error("the transplants do not end");
    } else {
      search.bracket = std::get<Bracket>(plan.action);
      return search;
    }
  }
}

Bracket by_testing_every_commit(const World& world) {
  Bracket bracket{.bad = world.problem.last()};
  for (size_t position = 0; position < world.problem.last(); ++position) {
    if (world.broken.contains(position)) continue;
    if (position < world.culprit) bracket.good = position;
    if (position >= world.culprit) bracket.bad = std::min(bracket.bad, position);
  }
  return bracket;
}

RC_GTEST_PROP(Planner, AgreesWithTestingEveryCommit, (bool transplants_lie, unsigned seed)) {
  World world = random_world(any_below, 1 + any_below(60));
  world.lying_transplants = transplants_lie ? 0.4 : 0;
  world.problem.patience = 64;
  for (size_t stretches = any_below(4); stretches > 0; --stretches) {
    const size_t start = any_below(world.problem.last());
    for (size_t at = start, end = std::min(start + 1 + any_below(12), world.problem.last()); at < end; ++at)
      world.broken.insert(at);
  }
  std::mt19937 rng(seed);
  const Bracket found = search_in(world, rng).bracket;
  const Bracket truth = by_testing_every_commit(world);
  RC_ASSERT(found.first_step() == truth.first_step());
  RC_ASSERT(found.bad == truth.bad);
}

// As `--strategy halve` does it: the good end, and then always the middle.
double seconds_for_halving(const World& world, size_t culprit) {
  Evidence evidence{.built = {world.problem.last()}};
  double seconds = 0;
  const auto probe = [&](size_t at) {
    seconds += ProbePrices(world.problem, evidence, at, at)(at);
    evidence.built.insert(at);
  };
  probe(0);
  for (size_t good = 0, bad = world.problem.last(); bad - good > 1;) {
    const size_t middle = (good + bad) / 2;
    probe(middle);
    (middle < culprit ? good : bad) = middle;
  }
  return seconds;
}

enum class Trick { decoy, ramp, all_but_the_culprit };

// The clues point anywhere but at the culprit, which no transplant can move.
World misleading_world(std::mt19937& rng, Trick trick) {
  const size_t steps = 100 + rng() % 400;
  World world = random_world([&](size_t limit) { return rng() % limit; }, steps);
  world.culprit = 1 + rng() % steps;
  world.mask = 0;
  world.problem.moves[world.culprit].clear();
  const auto decoy = static_cast<double>(1 + rng() % steps);
  for (size_t step = 0; step <= steps; ++step) {
    const double to_decoy = std::abs(double(step) - decoy);
    const double to_culprit = std::abs(double(step) - double(world.culprit));
    world.problem.prior[step] = trick == Trick::decoy  ? std::pow(0.7, to_decoy)
                                : trick == Trick::ramp ? std::pow(2, to_culprit / 2)
                                                       : 1;
  }
  world.problem.prior[world.culprit] *= 1e-6;
  return world;
}

TEST(Planner, LosesLittleToHalvingUnderCluesThatAreChosenToMislead) {
  for (const Trick trick : {Trick::decoy, Trick::ramp, Trick::all_but_the_culprit}) {
    double planned = 0;
    double halved = 0;
    size_t notices = 0;
    for (unsigned seed = 0; seed < 25; ++seed) {
      std::mt19937 rng(seed);
      const World world = misleading_world(rng, trick);
      const Search search = search_in(world, rng);
      const double halving = seconds_for_halving(world, world.culprit);
      double mean = 0;
      for (size_t part = 1; part <= 16; ++part)
        mean += seconds_for_halving(world, part * world.problem.last() / 16) / 16;
      EXPECT_EQ(search.bracket.bad, world.culprit);
      // The planner cannot know whether halving would have been lucky with this culprit.
      EXPECT_LE(search.seconds,
                (1 + share_for_gambles) * std::max(halving, mean) + world.problem.costs.full_build())
          << seed;
      EXPECT_GE(search.seconds, search.first_estimate->least) << seed;
      EXPECT_LE(search.seconds, search.first_estimate->most) << seed;
      notices += search.said_it_is_halving ? 1 : 0;
      planned += search.seconds;
      halved += halving;
    }
    EXPECT_TRUE(trick != Trick::decoy || notices > 0);
    EXPECT_LE(planned, (1 + share_for_gambles) * halved);
  }
}

TEST(Planner, LosesABoundedAmountToLeadsThatAreFalse) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 rng(seed);
    World world = misleading_world(rng, seed % 2 == 0 ? Trick::decoy : Trick::all_but_the_culprit);
    world.mask = 1 + rng() % world.culprit;
    world.lying_transplants = 0.5;
    const Search search = search_in(world, rng);
    double worst = seconds_for_halving(world, world.culprit);
    for (size_t part = 1; part <= 4; ++part)
      worst = std::max(worst, seconds_for_halving(world, part * world.problem.last() / 4));
    EXPECT_EQ(search.bracket.bad, world.culprit);
    EXPECT_LE(search.seconds,
              (1 + share_for_gambles) * worst + builds_for_lead * world.problem.costs.full_build())
        << seed;
  }
}

TEST(Planner, HalvesWhenNothingIsKnown) {
  std::mt19937 rng(1);
  for (const size_t culprit : {1, 2, 333, 512, 1023}) {
    const Search search =
        search_in({.problem = {.prior = std::vector<double>(1024, 1)}, .culprit = culprit}, rng);
    EXPECT_EQ(search.bracket.bad, culprit);
    EXPECT_EQ(search.probes, 10U);
  }
}

TEST(Planner, FindsBothEdgesOfALongBrokenStretchInFewProbes) {
  std::mt19937 rng(1);
  World world{.problem = {.prior = std::vector<double>(2000, 1)}, .culprit = 1000};
  for (size_t position = 700; position < 1400; ++position) world.broken.insert(position);
  const Search search = search_in(world, rng);
  EXPECT_EQ(search.bracket.good, 699U);
  EXPECT_EQ(search.bracket.bad, 1400U);
  EXPECT_LE(search.probes, 35U);
}

TEST(Planner, TransplantsSaveBuildTime) {
  double with = 0;
  double without = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 rng(seed);
    World world = random_world([&](size_t limit) { return rng() % limit; }, 400);
    const auto is_cheap = [&](size_t step) {
      const Numbers& files = world.problem.costs.step_files[step];
      return !files.empty() && files[0] != 30;
    };
    for (size_t step = 0; step <= 400; ++step) world.problem.prior[step] = is_cheap(step) ? 1 : 1e-3;
    while (!is_cheap(world.culprit)) world.culprit = 1 + rng() % 400;
    world.mask = 0;
    with += search_in(world, rng).seconds;
    world.problem.moves.clear();
    without += search_in(world, rng).seconds;
  }
  EXPECT_LT(with, 0.8 * without);
}

TEST(Planner, GoesOnLookingForALeadWhenTransplantsFailToBuild) {
  Problem problem{.prior = std::vector<double>(201, 1.0 / 201), .seconds_for_lead = 100};
  problem.costs.build_overhead = 1;
  for (std::uint32_t step = 0; step <= 200; ++step) {
    problem.costs.unit_seconds.push_back(1);
    problem.costs.file_users.push_back({step});
    problem.costs.step_files.push_back({step});
    problem.moves.push_back({{{step}, Fit::whole}});
  }
  Evidence evidence{.probes = {{200, {Verdict::bad}}}, .built = {200}};
  for (size_t step = 1; step <= 100; ++step) {
    evidence.experiments.push_back({.base = 200, .result = Experiment::Result::failed});
    evidence.experiments.back().asked = evidence.experiments.back().steps = {{step, Fit::whole}};
  }
  EXPECT_TRUE(std::holds_alternative<Transplant>(plan_next(problem, evidence).action));
  problem.seconds_for_lead = 0;
  EXPECT_TRUE(std::holds_alternative<Probe>(plan_next(problem, evidence).action));
}

TEST(Planner, PrefersAStoredToolchainToABuild) {
  const Problem problem{.prior = std::vector<double>(101, 1)};
  EXPECT_EQ(std::get<Probe>(plan_next(problem, {.ready = {10}}).action).position, 10U);
}

TEST(Planner, BuildsCleanlyOnlyWhereItExpectsTheAnswer) {
  Problem problem{.prior = std::vector<double>(101, 1)};
  Evidence evidence{.probes = {{0, {Verdict::good}}, {100, {Verdict::bad}}}};
  EXPECT_FALSE(std::get<Probe>(plan_next(problem, evidence).action).is_clean);
  problem.prior[40] = 1e6;
  EXPECT_TRUE(std::get<Probe>(plan_next(problem, evidence).action).is_clean);
}

TEST(Planner, IsNotCertainOfATestThatWasNeverRepeated) {
  const Evidence evidence{
      .probes = {{0, {Verdict::good, "", {.passes = 1}}}, {1, {Verdict::bad, "", {.failures = 1}}}}};
  EXPECT_LT(std::get<Bracket>(plan_next({.prior = {1, 1}}, evidence).action).confidence, 0.99);
}

TEST(Planner, GivesCreditForALeadThatCameTrueButStillRepeatsItsTest) {
  Problem problem{.prior = std::vector<double>(4001, 1)};
  problem.prior[2457] = 200;
  const Evidence evidence{.probes = {{2456, {Verdict::good, "", {.passes = 1}}},
                                     {2457, {Verdict::bad, "", {.failures = 1}}},
                                     {4000, {Verdict::bad, "", {.failures = 1}}}},
                          .experiments = {{4000, {{2457, Fit::whole}}, Experiment::Result::flipped}}};
  const double confidence = std::get<Bracket>(plan_next(problem, evidence).action).confidence;
  EXPECT_GT(confidence, 0.9);
  EXPECT_LE(confidence, 0.99);

  problem.most_repeats = 100;
  EXPECT_TRUE(std::holds_alternative<Probe>(plan_next(problem, evidence).action));
}

TEST(Belief, ALeadMayBeAMaskForALaterCommitButNotForAnEarlierOne) {
  const Problem problem{.prior = std::vector<double>(101, 1)};
  const auto belief =
      belief_of(problem, {.experiments = {{100, {{50, Fit::whole}}, Experiment::Result::flipped}}});
  EXPECT_GT(belief[50], 0.5);
  EXPECT_GT(belief[51], 1.5 * belief[49]);
  EXPECT_GT(belief[49], 0);
}

RC_GTEST_PROP(Costs, EqualCountingEachUnitsVersions, ()) {
  const size_t last = 1 + any_below(40);
  const CostModel costs = random_world(any_below, last).problem.costs;
  std::set<size_t> built;
  for (size_t count = any_below(5); count > 0; --count) built.insert(any_below(last + 1));
  std::vector<std::vector<int>> versions(last + 1, std::vector<int>(costs.unit_seconds.size()));
  for (size_t step = 1; step <= last; ++step) {
    versions[step] = versions[step - 1];
    for (const auto unit : CostTally(costs).add(costs.step_files[step])) ++versions[step][unit];
  }
  const size_t first = any_below(last + 1);
  const auto seconds = costs.compile_seconds(built, first, last);
  for (size_t position = first; position <= last; ++position) {
    double expected = 0;
    for (size_t unit = 0; unit < costs.unit_seconds.size(); ++unit) {
      const auto has_it = [&](size_t other) { return versions[other][unit] == versions[position][unit]; };
      if (std::none_of(built.begin(), built.end(), has_it)) expected += costs.unit_seconds[unit];
    }
    RC_ASSERT(std::abs(seconds[position - first] - expected) < 1e-9);
  }
}

TEST(Prior, OrdersByCluesAndRulesNothingOut) {
  const std::vector<Clues> clues{{},
                                 {.relevance = Relevance::certain, .trace_file = "a.cpp"},
                                 {.relevance = Relevance::certain, .functions_run = 1},
                                 {.relevance = Relevance::certain, .changes_tests = false},
                                 {.relevance = Relevance::certain, .says_nfc = true},
                                 {.relevance = Relevance::certain, .functions_idle = 2},
                                 {.relevance = Relevance::none}};
  const auto prior = prior_from(clues, 0.02);
  EXPECT_DOUBLE_EQ(prior[0], 0.02);
  EXPECT_TRUE(std::is_sorted(prior.begin() + 1, prior.end(), std::greater<>()));
  EXPECT_GT(prior.back(), 0);
}

}  // namespace
}  // namespace bisect
