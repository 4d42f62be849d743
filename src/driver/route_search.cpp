#include "src/driver/route_search.h"

#include <fmt/format.h>

#include "bisect/base/interrupt.h"
#include "bisect/search/belief.h"
#include "bisect/search/spread.h"
#include "recipes/judge/wording.h"
#include "src/driver/transplanter.h"

namespace bisect {
namespace {

// Looking for flakiness must not add much to the wait. Once it has been seen, there is no answer without
// repeats.
constexpr double seconds_for_confirming = 120;
constexpr double share_for_confirming = 0.1;
constexpr double most_repeats = 2000;

constexpr size_t suspects_shown = 5;

std::string result_name(Experiment::Result result) {
  if (result == Experiment::Result::failed) return "failed";
  return result == Experiment::Result::flipped ? "flipped" : "unchanged";
}

}  // namespace

// Drops the other verdicts that disagree with those at these positions. False if there are none.
bool RouteSearch::overrule(const std::set<size_t>& trusted) {
  Evidence firm;
  for (const size_t position : trusted) {
    if (evidence_.probes.contains(position)) firm.probes[position] = evidence_.probes.at(position);
  }
  const Bracket bracket = bracket_of(problem_.current(), firm);
  return std::erase_if(evidence_.probes, [&](const auto& probe) {
           return !trusted.contains(probe.first) &&
                  probe.second.verdict == (probe.first > bracket.bad ? Verdict::good : Verdict::bad) &&
                  (probe.first > bracket.bad || probe.first < bracket.first_step());
         }) > 0;
}

void RouteSearch::gather_evidence() {
  evidence_ = {.experiments = std::move(evidence_.experiments)};
  problem_.note_builds(evidence_);
  bench_.prober.read_marks();
  std::set<std::string> toolchains;
  std::set<size_t> by_hand;
  std::set<size_t> tested;  // or marked by hand
  for (size_t position = 0; position <= route_.last(); ++position) {
    const Observation* observation = bench_.prober.recall(route_.revisions[position]);
    if (observation == nullptr) continue;
    bench_.prober.announce(*observation);
    const Judgement judgement = bench_.prober.judgement_of(*observation);
    evidence_.probes[position] = {
        judgement.verdict, stable_text(judgement.detail),
        bench_.prober.runs_of(*observation, toolchains.insert(observation->toolchain).second),
        observation->mark.has_value()};
    // A transplant would go onto the tree that does not build.
    if (!observation->carried.empty()) problem_.current().movable.clear();
    if (!observation->mark || !observation->mark->is_imported) tested.insert(position);
    if (observation->mark && !observation->mark->is_imported) by_hand.insert(position);
    evidence_.repeats += observation->repeats.size();
  }
  if (overrule(by_hand))
    bench_.journal.note(
        "A mark contradicts what was tested beyond it. The mark counts; `bisect mark REV clear` takes it "
        "back.");
  overrule(tested);
  evidence_.is_flaky = bench_.prober.is_flaky();
  if (evidence_.is_flaky)
    bench_.journal.note("The failure is flaky, so runs are repeated until the answer is nearly certain.");
  // A good end that fails is the user's mistake, whatever earlier runs have seen beyond it.
  if (!evidence_.is_flaky && evidence_.probes.contains(0) && evidence_.probes.at(0).verdict == Verdict::bad) {
    std::erase_if(evidence_.probes, [](const auto& probe) { return probe.second.verdict == Verdict::good; });
  }
}

Plan RouteSearch::plan() {
  const Stopwatch watch;
  const Cost& spent = bench_.journal.summary().cost;
  Problem& problem = problem_.current();
  const double affordable = std::max(seconds_for_confirming, share_for_confirming * spent.seconds) /
                            (problem.costs.test_seconds + 1e-3);
  problem.most_repeats = size_t(evidence_.is_flaky ? most_repeats : std::min(affordable, most_repeats));
  Plan plan = plan_next(problem, evidence_);
  double& longest = bench_.journal.summary().overhead.longest_plan_seconds;
  longest = std::max(longest, watch.seconds());
  return plan;
}

std::string RouteSearch::describe(const Action& action) const {
  if (const auto* probe = std::get_if<Probe>(&action))
    return "test " + short_id(route_.revisions[probe->position].id);
  const auto* transplant = std::get_if<Transplant>(&action);
  if (transplant == nullptr) return "report what is already known";
  const size_t step = transplant->steps.at(0);
  return fmt::format("{} {} on {}", route_.undoes(step, transplant->base) ? "undo" : "apply",
                     transplant->steps.size() == 1 ? short_id(route_.commit_of(step).id)
                                                   : counted(transplant->steps.size(), "commit"),
                     short_id(route_.revisions[transplant->base].id));
}

bool RouteSearch::has_more_to_build() {
  const Action action = plan().action;
  const auto* probe = std::get_if<Probe>(&action);
  return probe != nullptr && !evidence_.probes.contains(probe->position);
}

void RouteSearch::probe(size_t position) try {
  if (evidence_.probes.contains(position)) bench_.prober.repeat(route_.revisions[position]);
  bench_.prober.probe(route_.revisions[position]);
} catch (NeedsProbes& needed) {
  const bool is_alone = bench_.fleet_size == 1 || evidence_.is_flaky || evidence_.probes.contains(position);
  const auto others = spread_probes(problem_.current(), evidence_, bench_.fleet_size - (is_alone ? 1 : 0));
  if (!is_alone && !others.empty()) needed.revisions.clear();
  for (const size_t other : others) {
    if (other != position || !is_alone) needed.revisions.push_back(route_.revisions[other]);
  }
  throw;
}

void RouteSearch::carry_out(const Transplant& transplant) {
  const Experiment& experiment = evidence_.experiments.emplace_back(
      Transplanter(*bench_.workshop, bench_.prober).run(route_, problem_.last_survey(), transplant));
  const size_t first = transplant.steps[0];
  TransplantRecord record{.base = route_.revisions[transplant.base].id,
                          .undoes = route_.undoes(first, transplant.base),
                          .result = result_name(experiment.result)};
  for (const size_t step : transplant.steps) record.commits.push_back(route_.commit_of(step).id);
  bench_.journal.say(fmt::format("  {}: {}", describe(transplant), record.result));
  if (experiment.result == Experiment::Result::flipped && transplant.steps.size() == 1) {
    bench_.journal.say(fmt::format("Lead, not yet verified: {} {}", short_id(record.commits[0]),
                                   route_.commit_of(first).subject));
  }
  bench_.record.transplants.push_back(std::move(record));
  bench_.journal.save();
}

// Marks steer the search on trust. Those that the answer would rest on are tested. False if there were any.
bool RouteSearch::check_marks(const Bracket& bracket) {
  for (size_t position = bracket.good.value_or(0); position <= bracket.bad; ++position) {
    const Observation* seen = bench_.prober.recall(route_.revisions[position]);
    if (seen == nullptr || seen->was_tried()) continue;
    if (!seen->mark.value().is_imported && !is_decisive(seen->mark->verdict)) continue;
    bench_.prober.observe(route_.revisions[position]);
    return false;
  }
  return true;
}

// The last checks before a conclusion stands. False if they have changed the evidence.
bool RouteSearch::settle(const Bracket& bracket) {
  Prober& prober = bench_.prober;
  if (!check_marks(bracket)) return false;
  if (evidence_.is_flaky) {
    bench_.record.flaky = bracket.rates;
    prober.set_rates(bracket.rates);
    return true;
  }
  if (bracket.good) return prober.probe(route_.revisions[bracket.bad], Patience::high) == Verdict::bad;
  if (prober.probe(route_.revisions[0]) == Verdict::good) return false;
  if (prober.seeks_hang() && prober.limits().stretch()) {
    bench_.journal.say("No run has finished yet, so the good end gets longer.");
    if (prober.probe(route_.revisions[0], Patience::high) != Verdict::bad) return false;
  }
  // A cell of the matrix that fails at both ends is not the change being sought.
  Reference rest = prober.reference();
  const Outcome at_good_end = prober.observe(route_.revisions[0]).outcome.value_or(Outcome{});
  for (const auto& cell : at_good_end.cells) {
    if (judge(cell, prober.criteria()).verdict != Verdict::good) rest.erase(cell.name);
  }
  if (rest.empty() || rest.size() == prober.reference().size()) return true;
  bench_.journal.note(fmt::format("{} of the matrix did not pass at the good end either, and had no say.",
                                  counted(prober.reference().size() - rest.size(), "cell")));
  bench_.record.reference = rest;
  bench_.record.failure = rest.begin()->second;
  bench_.record.reproducer = prober.recipe().reproducer(rest.begin()->first);
  prober.set_reference(std::move(rest));
  return false;
}

Bracket RouteSearch::run() {
  // The good end is built only when the search comes to it, but one that is at hand is checked at once.
  if (bench_.strategy == Strategy::halve || bench_.timeline.is_ready(route_.revisions[0]))
    bench_.prober.probe(route_.revisions[0]);
  while (true) {
    throw_if_interrupted();
    const Observation& bad_end = bench_.prober.observe(route_.revisions.back());
    if (bench_.prober.runs_of(bad_end).failures == 0 && !bad_end.mark && !bench_.prober.is_flaky())
      throw OnlySlow();
    gather_evidence();
    const Bracket bracket = bracket_of(problem_.current(), evidence_);
    const size_t left = bracket.bad + 1 - std::max<size_t>(bracket.first_step(), 1);
    if (bench_.strategy == Strategy::plan && left > 2 && problem_.needs_survey() && has_more_to_build())
      problem_.survey(&route_.revisions[bracket.bad]);

    const Cost before = bench_.journal.summary().cost;
    const Action action = plan().action;
    bench_.journal.set_heading(fmt::format(
        "{} left, {}", counted(left, bench_.workshop == nullptr ? "release" : "commit"), describe(action)));
    if (const auto* chosen = std::get_if<Probe>(&action)) {
      probe(chosen->position);
    } else if (const auto* transplant = std::get_if<Transplant>(&action)) {
      carry_out(*transplant);
      problem_.learn_overhead(before);
    } else {
      bench_.journal.set_heading("confirming");
      if (settle(std::get<Bracket>(action))) return std::get<Bracket>(action);
    }
  }
}

PlanRecord RouteSearch::preview() {
  gather_evidence();
  const bool bad_end_is_known = evidence_.probes.contains(route_.last());
  problem_.survey(bad_end_is_known ? &route_.revisions[bracket_of(problem_.current(), evidence_).bad]
                                   : nullptr);
  const Problem& problem = problem_.current();
  const bool is_built = !evidence_.built.empty();
  evidence_.built.insert(route_.last());
  const Plan next = plan();
  const Forecast expected = forecast(problem, evidence_);
  PlanRecord record{.commits = route_.last(),
                    .next = bad_end_is_known ? describe(next.action)
                                             : "test the bad end, " + short_id(route_.revisions.back().id),
                    .probes = expected.probes + (bad_end_is_known ? 0 : 1),
                    .transplants = expected.transplants};
  if (!problem.costs.unit_seconds.empty())
    record.seconds = expected.seconds + (is_built ? 0 : problem.costs.full_build());

  const std::vector<double> belief = belief_of(problem, evidence_);
  std::multimap<double, size_t, std::greater<>> likeliest;
  for (size_t step = 1; step <= route_.last(); ++step) likeliest.emplace(belief[step], step);
  for (const auto& [chance, step] : likeliest) {
    if (chance <= 0 || record.suspects.size() == suspects_shown) break;
    record.suspects.push_back({route_.commit_of(step).id, route_.commit_of(step).subject, chance,
                               reasons_from(problem_.last_survey().clues[step])});
  }
  return record;
}

}  // namespace bisect
