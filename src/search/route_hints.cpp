#include "src/search/route_hints.h"

#include <fmt/format.h>

#include "bisect/base/host.h"
#include "recipes/explain/variants.h"
#include "src/hints/broken_commits.h"
#include "src/hints/output_difference.h"
#include "src/hints/recording.h"
#include "src/hints/test_watcher.h"

namespace bisect {
namespace {

// Users are rarely wrong about the good end. But an input that the bad end rejects is often just a bad input.
constexpr double doubt_in_good_end = 0.02;
constexpr double doubt_when_input_is_rejected = 0.6;

constexpr size_t patience_when_free = 64;
constexpr size_t later_commits_read = 5000;
constexpr double seconds_traced_of_hang = 3;

// Nearer toolchains differ in less that is beside the point, so they are compared again whenever the bracket
// has shrunk this many times, until it is hardly longer than that.
constexpr size_t shrinking_between_comparisons = 4;

// With an archive, the search begins before anything has been built.
constexpr double seconds_of_untimed_build = 600;

constexpr size_t moves_recorded = 300;

// One author pushes a series at once, and on a busy branch other commits land in between.
constexpr size_t steps_in_a_series = 5;
constexpr std::int64_t seconds_in_a_series = 600;

std::map<size_t, std::vector<size_t>> sequels_on(const Route& route) {
  std::map<size_t, std::vector<size_t>> sequels;
  for (size_t step = route.base + 1; step <= route.last(); ++step) {
    const Revision& first = route.commit_of(step);
    for (size_t later = step + 1; later <= route.last() && later < step + steps_in_a_series; ++later) {
      const Revision& next = route.commit_of(later);
      if (next.email == first.email && next.time - first.time < seconds_in_a_series)
        sequels[step].push_back(later);
    }
  }
  return sequels;
}

fs::path recordings_folder() { return environment_variable("BISECT_RECORDINGS"); }

}  // namespace

Problem RouteHints::start(const Route& route) {
  route_ = &route;
  has_read_ = false;
  clues_.taken_back.clear();
  steps_when_compared_.reset();
  Problem problem{.prior = std::vector<double>(route.revisions.size(), 1), .oldest = route.base};
  if (!is_costly_) problem.patience = patience_when_free;
  return problem;
}

bool RouteHints::would_compare(const Bracket& bracket) const {
  const auto& reference = prober_.reference();
  if (!bracket.good || spec_.cells.empty() || reference.empty() || !prober_.runner().is_here()) return false;
  const size_t steps = bracket.bad - *bracket.good;
  return reference.begin()->second.is_about_output() && is_costly_ && steps > shrinking_between_comparisons &&
         (!steps_when_compared_ || steps * shrinking_between_comparisons <= *steps_when_compared_) &&
         toolchains_.stock(route_->revisions[*bracket.good]).is_kept &&
         toolchains_.stock(route_->revisions[bracket.bad]).is_kept;
}

bool RouteHints::would_read_commits(const std::optional<Bracket>& known) const {
  return strategy_ == Strategy::plan &&
         (!has_read_ || toolchains_.facts().graph != graph_read_ || (known && would_compare(*known)));
}

void RouteHints::read_commits(Problem& problem, const std::optional<Bracket>& known) {
  recorder_.once(recorder_.summary().overhead.survey_seconds, [&] { weigh_commits(problem, known); });
  if (known && would_compare(*known)) steps_when_compared_ = known->bad - known->good.value();
  has_read_ = true;
  graph_read_ = toolchains_.facts().graph;
}

void RouteHints::watch_the_test(const Bracket& bracket, ClueSources& sources) {
  const Revision& bad = route_->revisions[bracket.bad];
  if (!toolchains_.stock(bad).is_ready) return;
  const double limit = runner_.limits.limit(Patience::normal);
  if (sources.graph != nullptr && sources.graph->is_traced()) {
    TracedRun run =
        traced_run(runner_, bad, prober_.seeks_hang() ? std::min(limit, seconds_traced_of_hang) : limit);
    sources.coverage = std::move(run.coverage);
    // Few programs print their stack as LLVM does. That of a validator would say nothing.
    if (auto& failure = sources.failure;
        failure && !failure->is_about_output() && failure->signature.frames.empty())
      failure->signature.frames = std::move(run.stack);
  }
  if (!would_compare(bracket)) return;
  OutputDifference difference = compare_outputs(runner_, only_cell(spec_, prober_.reference().begin()->first),
                                                route_->revisions[bracket.good.value()], bad, limit);
  sources.names.merge(difference.names);
  if (!difference.pass.empty()) sources.failure.value().signature.pass = difference.pass;
}

void RouteHints::weigh_commits(Problem& problem, const std::optional<Bracket>& known) {
  const Route& route = *route_;
  const auto& reference = prober_.reference();
  const auto failure = reference.empty() ? std::nullopt : std::optional(reference.begin()->second);
  // A script may read any file of the checkout, so the build graph says nothing about its verdict. Nor is the
  // graph believed once a proof has shown that an incremental build missed something.
  const bool ignores_graph = prober_.recipe().needs().checkout || prober_.runner().trust == Trust::only_sides;
  const BuildGraph* graph = ignores_graph ? nullptr : toolchains_.facts().graph;
  moves_.clear();
  problem.fitted.clear();
  clues_ = {.clues = std::vector<Clues>(route.revisions.size())};
  if (is_costly_) {
    recorder_.show({.what = "reading the commits"});
    ClueSources sources{.repository = *line_.repository(),
                        .graph = graph,
                        .failure = failure,
                        .favoured_folders = toolchains_.facts().favoured_folders,
                        .pin_files = toolchains_.facts().pin_files,
                        .later = line_.after(route.revisions.back(), later_commits_read),
                        .reproducer = prober_.recipe().needs()};
    // These are matched against every commit's edits, which a blobless clone would have to fetch one by one.
    if (line_.repository()->partial() == nullptr) {
      if (failure) sources.names = names_in_message(failure->summary);
      if (known && prober_.runner().is_here()) watch_the_test(*known, sources);
    }
    clues_ = commit_clues(route, sources);
  }
  for (size_t position = 0; position <= route.last() && !should_be_good_.empty(); ++position) {
    const auto said = should_be_good_.find(route.revisions[position].id);
    if (said == should_be_good_.end()) continue;
    for (size_t step = said->second ? 1 : position + 1; step <= (said->second ? position : route.last());
         ++step)
      clues_.clues[step].against_releases = true;
  }
  const bool is_rejection =
      failure && failure->kind == FailureKind::rejected_input && !failure->by_status_alone;
  const double doubt = is_costly_ ? doubt_in_good_end : 0.5 / static_cast<double>(route.revisions.size());
  problem.prior = prior_from(clues_.clues, is_rejection ? doubt_when_input_is_rejected : doubt);
  problem.taken_back = clues_.taken_back;
  if (graph == nullptr) return;
  problem.likely_broken = likely_broken(route);
  problem.costs = clues_.costs;
  problem.costs.build_overhead = graph->link_seconds;
  problem.costs.more_seconds_when_clean = graph->more_seconds_when_clean;
  problem.sequels = sequels_on(route);
  if (prober_.runner().is_here()) problem.moves = clues_.guess_moves();
}

void RouteHints::update(Problem& problem, Evidence& evidence) const {
  const Cost& spent = recorder_.summary().cost;
  CostModel& costs = problem.costs;
  costs.test_seconds = prober_.typical_test_seconds();
  problem.seconds_for_lead = toolchains_.facts().seconds_for_lead;
  if (costs.unit_seconds.empty() && spent.builds > 0)
    costs.build_overhead = spent.build_seconds / double(spent.builds);
  if (!is_costly_) costs.build_overhead = 0;
  for (size_t position = 0; position <= route_->last(); ++position) {
    const Revision& revision = route_->revisions[position];
    Stock stock = toolchains_.stock(revision);
    if (prober_.runner().trust == Trust::only_sides && is_costly_)
      stock.is_ready = runner_.sides().is_at_hand(revision);
    if (stock.is_ready && (strategy_ == Strategy::plan || prober_.recall(revision) != nullptr))
      evidence.ready.insert(position);
    if (stock.has_objects) evidence.built.insert(position);
    if (runner_.sides().has_own_cache(revision)) evidence.clean.insert(position);
  }
  if (costs.unit_seconds.empty() && spent.builds == 0 && is_costly_ && evidence.built.empty() &&
      !evidence.ready.empty())
    costs.build_overhead = seconds_of_untimed_build;
}

void RouteHints::record(const Problem& problem, const Evidence& evidence) const {
  const fs::path folder = recordings_folder();
  if (folder.empty() || graph_read_ == nullptr) return;
  Recording recording{{""}, clues_.clues, problem, {}, evidence.experiments};
  for (size_t step = 1; step <= route_->last(); ++step)
    recording.commits.push_back(route_->commit_of(step).id);
  for (const auto& [position, sighting] : evidence.probes) recording.verdicts[position] = sighting.verdict;
  recording.save(folder / fmt::format("{}-{}.json", short_id(route_->revisions.front().id),
                                      short_id(route_->revisions.back().id)));
}

void RouteHints::record_with_moves(Problem problem, const Evidence& evidence) {
  if (recordings_folder().empty() || problem.moves.empty()) return;
  Transplant likeliest{.base = route_->last()};
  for (const size_t step : likeliest_first(clues_.clues)) {
    if (likeliest.moves.size() < moves_recorded) likeliest.moves[step] = {};
  }
  fit(problem, likeliest);
  record(problem, evidence);
}

MovesOntoBase& RouteHints::moves_onto(size_t base) {
  // Each holds the sources of its base, and only the two ends of the bracket are in use.
  if (moves_.size() > 1 && !moves_.contains(base)) moves_.clear();
  if (!moves_.contains(base))
    moves_.try_emplace(base, transplanter().repository(), *route_, clues_, *graph_read_, base);
  return moves_.at(base);
}

bool RouteHints::fit(Problem& problem, const Transplant& transplant) {
  const size_t known = problem.fitted.size();
  recorder_.show({.what = "fitting the commits"});
  for (const auto& [step, guess] : transplant.moves) {
    if (!problem.fitted.contains({transplant.base, step}))
      problem.fitted[{transplant.base, step}] = moves_onto(transplant.base).fit(step);
  }
  return problem.fitted.size() > known;
}

Experiment RouteHints::transplant(Problem& problem, const Transplant& transplant) {
  const Cost before = recorder_.summary().cost;
  Experiment experiment =
      transplanter().run(route_->revisions[transplant.base], moves_onto(transplant.base), transplant);
  const Cost& now = recorder_.summary().cost;
  const bool has_moved_folder =
      std::exchange(builds_at_last_transplant_, now.builds).value_or(now.builds) != now.builds;
  // Neither a repair nor coming back from another revision is what the next transplant will cost.
  if (now.transplants != before.transplants + 1 || has_moved_folder ||
      experiment.result == Experiment::Result::failed)
    return experiment;
  // The graph knows the link. What else a small build takes, such as archives and Ninja's own start, shows
  // only in doing one.
  CostModel& costs = problem.costs;
  const double compiling =
      costs.full_build() * double(now.compiled - before.compiled) / double(costs.unit_seconds.size());
  const double rest = now.build_seconds - before.build_seconds - compiling;
  // The first one also moves the build folder back to the base, which the later ones need not.
  costs.build_overhead +=
      (std::clamp(rest, costs.build_overhead / 2, costs.build_overhead * 3) - costs.build_overhead) / 2;
  return experiment;
}

}  // namespace bisect
