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

void compare_builds(Prober& prober, const Revision& revision) {
  const Observation first = prober.seen(revision);
  const Observation second = prober.observe_on_other_build(revision);
  const Verdict partial = prober.tested_as(first.is_partial ? first : second).verdict;
  const Verdict whole = prober.tested_as(first.is_partial ? second : first).verdict;
  if (partial == whole && obstacle_in(first, prober) == obstacle_in(second, prober)) return;
  throw Contradiction{
      .what = fmt::format("{} is {} on a partial build, but {} on a whole one.", short_id(revision.id),
                          name_of(partial), partial == whole ? "for another reason" : name_of(whole)),
      .is_about_partial_build = true};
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
    if (!obstacle.empty() && !prober.has_seen(confirms)) compare_builds(prober, revision);
  }
}

}  // namespace bisect
