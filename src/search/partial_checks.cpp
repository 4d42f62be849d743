#include "src/search/partial_checks.h"

#include <fmt/format.h>

#include "recipes/judge/wording.h"
#include "src/search/restarts.h"

namespace bisect {
namespace {

// Empty for one that passes or shows the failure.
std::string obstacle_in(const Observation& seen, const Prober& prober) {
  const Judgement judgement = prober.tested_as(seen);
  return is_decisive(judgement.verdict) ? "" : stable_text(judgement.detail);
}

// That is the toolchain's own word on the input, which no missing file brings about.
bool points_into_input(const Observation& seen) {
  const auto& cells = seen.runs.at(0).cells;
  return std::any_of(cells.begin(), cells.end(),
                     [](const Cell& cell) { return cell.failure && !cell.failure->signature.place.empty(); });
}

}  // namespace

void compare_with_whole_build(Prober& prober, const Revision& revision) {
  const Observation part = prober.seen(revision);
  const Observation& whole = prober.observe_whole(revision);
  const Verdict in_part = prober.tested_as(part).verdict;
  const Verdict in_whole = prober.tested_as(whole).verdict;
  // It may well be broken in a file that the test does not run.
  if (whole.unbuildable || (in_part == in_whole && obstacle_in(part, prober) == obstacle_in(whole, prober)))
    return;
  throw Contradiction{
      .what = fmt::format("{} is {} on a partial build, but {} on a whole one.", short_id(revision.id),
                          name_of(in_part), in_part == in_whole ? "for another reason" : name_of(in_whole)),
      .is_about_partial_build = true};
}

bool shows_failure_in_part(Prober& prober, const Revision& revision) {
  for (size_t run = 0; run < runs_for(Doubt::may_be_stray); ++run) {
    const Observation seen =
        prober.runner().run({.revision = revision, .is_evidence = false, .extent = Extent::part});
    if (!seen.is_partial || prober.tested_as(seen).verdict == Verdict::bad) return true;
  }
  return false;
}

void check_partial_obstacles(Prober& prober, const Route& route) {
  if (!prober.has_seen([](const Observation& seen) { return seen.is_partial; })) return;
  for (const Revision& revision : route.revisions) {
    const Observation* seen = prober.recall(revision);
    if (seen == nullptr || !seen->is_partial || seen->runs.empty() || seen->mark || points_into_input(*seen))
      continue;
    const std::string obstacle = obstacle_in(*seen, prober);
    const auto confirms = [&](const Observation& other) {
      return !other.is_partial && other.was_tried() && obstacle_in(other, prober) == obstacle;
    };
    if (!obstacle.empty() && !prober.has_seen(confirms)) compare_with_whole_build(prober, revision);
  }
}

}  // namespace bisect
