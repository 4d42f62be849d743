#include "src/search/route_search.h"

#include <fmt/format.h>

#include "bisect/search/belief.h"
#include "bisect/search/forecast.h"
#include "recipes/judge/wording.h"
#include "src/search/findings.h"
#include "src/search/leads.h"
#include "src/search/partial_checks.h"
#include "src/search/reproduction.h"
#include "src/search/restarts.h"

namespace bisect {
namespace {

constexpr size_t suspects_shown = 5;

size_t steps_in(const Bracket& bracket) {
  return bracket.bad + 1 - std::max<size_t>(bracket.first_step(), 1);
}

// Drops the other verdicts that disagree with those at the trusted positions. False if there are none.
bool overrule(const Problem& problem, Evidence& evidence, const std::set<size_t>& trusted) {
  Evidence firm;
  for (const size_t position : trusted) {
    if (evidence.probes.contains(position)) firm.probes[position] = evidence.probes.at(position);
  }
  const Bracket bracket = bracket_of(problem, firm);
  return std::erase_if(evidence.probes, [&](const auto& probe) {
           return !trusted.contains(probe.first) &&
                  probe.second.verdict == (probe.first > bracket.bad ? Verdict::good : Verdict::bad) &&
                  (probe.first > bracket.bad || probe.first < bracket.first_step());
         }) > 0;
}

}  // namespace

// An ordinary error may be what the good end does, and that is asked first, so that no verdict is taken back.
Verdict RouteSearch::tell_verdict(const Observation& seen) {
  if (good_end_ && !seen.runs.empty() && !is_decisive(prober_.judgement_of(seen).verdict))
    ask_good_end(*good_end_, prober_, recorder_);
  prober_.announce(seen);
  return prober_.judgement_of(seen).verdict;
}

void RouteSearch::gather_evidence(Problem& problem, Evidence& evidence) {
  hints_.update(problem, evidence);
  problem.seeks_lead = until_ == Until::lead;
  prober_.read_marks();
  std::set<std::string> toolchains;
  std::set<size_t> by_hand;
  std::set<size_t> tested;  // or marked by hand
  for (size_t position = 0; position <= route_->last(); ++position) {
    const Observation* seen = prober_.recall(at(position));
    if (seen == nullptr) continue;
    tell_verdict(*seen);
    const Judgement judgement = prober_.judgement_of(*seen);
    evidence.probes[position] = {judgement.verdict, stable_text(judgement.detail),
                                 prober_.runs_of(*seen, toolchains.insert(seen->toolchain).second),
                                 seen->mark.has_value()};
    // A transplant would go onto the tree that does not build.
    if (!seen->carried.empty()) problem.moves.clear();
    if (!seen->mark || !seen->mark->is_imported) tested.insert(position);
    if (seen->mark && !seen->mark->is_imported) by_hand.insert(position);
    if (is_decisive(judgement.verdict) && !seen->runs.empty()) evidence.repeats += seen->runs.size() - 1;
  }
  if (overrule(problem, evidence, by_hand))
    recorder_.note(
        "A mark contradicts what was tested beyond it. The mark counts; `bisect mark REV clear` takes it "
        "back.");
  overrule(problem, evidence, tested);
  evidence.is_flaky = prober_.is_flaky();
  if (evidence.is_flaky)
    recorder_.note("The failure is flaky, so runs are repeated until the answer is nearly certain.");
  // A good end that fails is the user's mistake, whatever earlier runs have seen beyond it.
  if (!evidence.is_flaky && evidence.probes.contains(0) && evidence.probes.at(0).verdict == Verdict::bad)
    std::erase_if(evidence.probes, [](const auto& probe) { return probe.second.verdict == Verdict::good; });
}

void RouteSearch::follow_lead(Problem& problem, const Evidence& evidence) {
  std::optional<Lead> lead;
  if (!evidence.experiments.empty() && !evidence.is_flaky)
    lead = standing_lead(evidence, belief_of(problem, evidence));
  // It must not wait for a sequel that the planner will find it cannot undo.
  std::optional<Plan> sequel;
  do {
    sequel = lead ? sequel_to_undo(problem, evidence, *lead) : std::nullopt;
  } while (sequel && hints_.fit(problem, std::get<Transplant>(sequel->action)));
  if (!sequel) {
    publish_lead(lead, *route_, record_, recorder_);
    if (lead && until_ == Until::lead) throw HasLead();
  }
  doubt_users_build(prober_, *route_, false);
}

void RouteSearch::update(Problem& problem, Evidence& evidence) {
  const Observation& bad_end = prober_.observe({route_->revisions.back(), Patience::normal});
  if (prober_.runs_of(bad_end).failures == 0 && !bad_end.mark && !prober_.is_flaky()) {
    recorder_.note("What looked like a hang was only slow, so the failure is looked at again.");
    throw StartAgain();
  }
  confirm_failure(prober_, origin_, recorder_);
  if (good_end_) ask_good_end(*good_end_, prober_, recorder_);
  check_partial_obstacles(prober_, *route_);
  gather_evidence(problem, evidence);
  follow_lead(problem, evidence);
  const Bracket bracket = bracket_of(problem, evidence);
  if (steps_in(bracket) <= 2 || !hints_.would_read_commits(bracket)) return;
  // Reading takes seconds, which a run that is only being repeated should not spend.
  const Action action = plan_next(problem, evidence).action;
  const auto* probe = std::get_if<Probe>(&action);
  const bool is_repeat = probe != nullptr && evidence.probes.contains(probe->position);
  if (is_repeat || std::holds_alternative<Bracket>(action)) return;
  hints_.read_commits(problem, bracket);
  evidence.keep_only_own_doings();
  gather_evidence(problem, evidence);
}

void RouteSearch::announce(const Problem& problem, const Evidence& evidence, const Plan& plan,
                           double seconds_planning) {
  double& longest = recorder_.summary().overhead.longest_plan_seconds;
  longest = std::max(longest, seconds_planning);
  hints_.record(problem, evidence);
  if (plan.is_halving) recorder_.note("The clues have not paid, so the search has gone back to halving.");
  RangeLeft left = range_left(*route_, bracket_of(problem, evidence));
  if (!problem.costs.unit_seconds.empty())
    left.seconds = time_left(problem, evidence, plan, until_ == Until::verified).likely;
  recorder_.set_heading(left, describe(plan.action));
}

std::string RouteSearch::describe(const Action& action) const {
  if (const auto* probe = std::get_if<Probe>(&action)) return "test " + short_id(at(probe->position).id);
  const auto* transplant = std::get_if<Transplant>(&action);
  if (transplant == nullptr) return "report what is already known";
  const size_t step = transplant->moves.begin()->first;
  return fmt::format("{} {} on {}", route_->undoes(step, transplant->base) ? "undo" : "apply",
                     transplant->moves.size() == 1 ? short_id(route_->commit_of(step).id)
                                                   : counted(transplant->moves.size(), "commit"),
                     short_id(at(transplant->base).id));
}

void RouteSearch::test(const Probe& probe) {
  ProbeOrder order{at(probe.position), Patience::normal};
  if (prober_.recall(order.revision) != nullptr) prober_.repeat(order.revision);
  // A fleet holds a whole trial on one worker, which would not have this side.
  order.as_side =
      probe.is_clean && until_ == Until::verified && hints_.is_costly() && prober_.runner().is_here();
  tell_verdict(prober_.look(order));
}

Experiment RouteSearch::transplant(Problem& problem, const Transplant& transplant) {
  Experiment experiment = hints_.transplant(problem, transplant);
  const size_t first = transplant.moves.begin()->first;
  TransplantRecord record{.base = at(transplant.base).id,
                          .undoes = route_->undoes(first, transplant.base),
                          .result = experiment.result};
  for (const auto& [step, fit] : experiment.steps) record.commits.push_back(route_->commit_of(step).id);
  recorder_.say(fmt::format("  {}: {}", describe(transplant),
                            experiment.alters_failure ? "another failure" : name_of(record.result)));
  record_.transplants.push_back(std::move(record));
  recorder_.save();
  return experiment;
}

// Marks steer the search on trust, and what stood in the way of an earlier run may have been mended since.
// Those that the answer would rest on are tested now.
bool RouteSearch::rests_on_tests(const Bracket& bracket) {
  for (size_t position = bracket.good.value_or(0); position <= bracket.bad; ++position) {
    const Observation* seen = prober_.recall(at(position));
    if (seen == nullptr) continue;
    const bool is_decided = is_decisive(prober_.judgement_of(*seen).verdict);
    const bool is_on_trust = !seen->was_tried() && (is_decided || seen->mark.value().is_imported);
    const bool is_old_obstacle =
        seen->is_memory && !seen->runs.empty() && !seen->mark && !is_decided &&
        affordable_runs(seen->runs[0].seconds(), seconds_so_far()) >= steps_in(bracket) &&
        (!hints_.is_costly() || hints_.toolchains().stock(seen->revision).is_ready);
    if (is_on_trust) prober_.observe({at(position), Patience::normal});
    if (is_old_obstacle) prober_.repeat(at(position));
    if (is_on_trust || is_old_obstacle) return false;
  }
  return true;
}

bool RouteSearch::accepts_no_good() {
  if (tell_verdict(prober_.look({at(0), Patience::normal})) == Verdict::good) return false;
  if (prober_.seeks_hang() && prober_.runner().limits.stretch()) {
    recorder_.say("No run has finished yet, so the good end gets longer.");
    if (tell_verdict(prober_.look({at(0)})) != Verdict::bad) return false;
  }
  // A cell of the matrix that fails at both ends is not the change being sought.
  Reference rest = prober_.reference();
  for (const auto& cell : telling_run(prober_.seen(at(0)), prober_.criteria()).cells) {
    if (judge(cell, prober_.criteria()).verdict != Verdict::good) rest.erase(cell.name);
  }
  if (rest.empty() || rest.size() == prober_.reference().size()) return true;
  recorder_.note(fmt::format("{} of the matrix did not pass at the good end either, and had no say.",
                             counted(prober_.reference().size() - rest.size(), "cell")));
  seek(std::move(rest), prober_, record_);
  return false;
}

bool RouteSearch::accepts(const Bracket& bracket) {
  recorder_.set_heading("confirming");
  if (!rests_on_tests(bracket)) return false;
  // A proof would build both sides alike, and so settle that.
  if (until_ != Until::verified) doubt_users_build(prober_, *route_, true);
  if (prober_.is_flaky()) {
    record_.flaky = bracket.rates;
    prober_.set_rates(bracket.rates);
    return true;
  }
  if (!bracket.good) return accepts_no_good();
  // A hang that the answer rests on gets the patient time limit.
  return prober_.probe({at(bracket.bad)}) == Verdict::bad;
}

Bracket RouteSearch::run(const Route& route, const Revision& origin) {
  route_ = &route;
  origin_ = origin;
  // The good end is built only when the search comes to it, but one that is at hand is checked at once.
  if (hints_.strategy() == Strategy::halve || hints_.toolchains().stock(at(0)).is_ready) {
    show_good_end(at(0), recorder_);
    tell_verdict(prober_.look({at(0), Patience::normal}));
  }
  return narrow(hints_.start(route), *this, width_);
}

PlanRecord RouteSearch::preview(const Route& route) {
  route_ = &route;
  Problem problem = hints_.start(route);
  Evidence evidence;
  gather_evidence(problem, evidence);
  const bool bad_end_is_known = evidence.probes.contains(route.last());
  if (hints_.strategy() == Strategy::plan)
    hints_.read_commits(problem,
                        bad_end_is_known ? std::optional(bracket_of(problem, evidence)) : std::nullopt);
  hints_.update(problem, evidence);
  hints_.record_with_moves(problem, evidence);
  const bool is_built = !evidence.built.empty();
  evidence.built.insert(route.last());
  const Forecast expected = forecast(problem, evidence);
  const Plan next = plan_next(problem, evidence);
  PlanRecord record{.commits = route.last(),
                    .next = bad_end_is_known ? describe(next.action)
                                             : "test the bad end, " + short_id(route.revisions.back().id),
                    .probes = expected.probes + (bad_end_is_known ? 0 : 1),
                    .transplants = expected.transplants};
  if (!problem.costs.unit_seconds.empty()) {
    const double first_build = is_built ? 0 : problem.costs.full_build();
    const TimeLeft time = time_left(problem, evidence, next, until_ == Until::verified);
    record.least_seconds = first_build + time.least;
    record.most_seconds = first_build + time.most;
    record.seconds = first_build + time.likely;
  }

  const std::vector<double> belief = belief_of(problem, evidence);
  std::multimap<double, size_t, std::greater<>> likeliest;
  for (size_t step = 1; step <= route.last(); ++step) likeliest.emplace(belief[step], step);
  for (const auto& [chance, step] : likeliest) {
    if (chance <= 0 || hints_.strategy() != Strategy::plan || record.suspects.size() == suspects_shown) break;
    record.suspects.push_back({route.commit_of(step).id, route.commit_of(step).subject, chance,
                               reasons_from(hints_.clues().clues[step])});
  }
  return record;
}

}  // namespace bisect
