#include "bisect/search/gaps.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bisect {
namespace {

bool blocks(const Sighting* side) { return side != nullptr && !is_decisive(side->verdict); }

}  // namespace

bool Gap::borders_obstacle() const { return blocks(below) || blocks(above); }

bool Gap::is_inside_stretch() const {
  return blocks(below) && blocks(above) && below->obstacle == above->obstacle;
}

// Broken stretches come in all lengths, so the chance of having left one grows with the log of the distance.
double Gap::chance_testable(size_t position) const {
  const auto beyond = [&](size_t distance) {
    return std::log(2.0 + double(distance)) / std::log(3.0 + double(last - first));
  };
  return (blocks(below) ? beyond(position - first) : 1) * (blocks(above) ? beyond(last - position) : 1);
}

std::vector<Gap> gaps_in(const Bracket& bracket, const Evidence& evidence) {
  static const Sighting bad_end{Verdict::bad};
  std::vector<Gap> gaps;
  Gap gap{.first = bracket.first_step()};
  const auto close_at = [&](size_t position, const Sighting* sighting) {
    if (position > gap.first) gaps.push_back({gap.first, position - 1, gap.below, sighting});
    gap = {.first = position + 1, .below = sighting};
  };
  for (auto probe = evidence.probes.lower_bound(gap.first); probe != evidence.probes.lower_bound(bracket.bad);
       ++probe) {
    close_at(probe->first, &probe->second);
  }
  close_at(bracket.bad, &bad_end);
  return gaps;
}

// A stretch is as likely to be twice as long as it is known to be as four times, and the commit that ends it
// is one that matters to the test. The transplants that led here say nothing of which, so only the clues
// count.
std::vector<double> edge_chances(Span span, const std::vector<Gap>& open, const std::vector<double>& belief,
                                 const std::vector<double>& prior) {
  const Gap& lower = open.front();
  const Gap& upper = open.back();
  const bool is_below = blocks(upper.below);
  if (open.size() > 2 || blocks(upper.above) == is_below ||
      (open.size() == 2 && (blocks(lower.below) || !is_below)))
    return {};
  const Span hidden{blocks(lower.above) ? lower.last + 1 : span.first, is_below ? upper.first : span.last};
  if (std::accumulate(&belief[hidden.first], &belief[hidden.last] + 1, 0.0) < 0.5) return {};
  std::vector<double> chances(belief.size());
  double total = 0;
  for (size_t step = upper.first; step <= upper.last + 1; ++step)
    total += chances[step] = prior[step] / double(is_below ? step - hidden.first : hidden.last - step);
  for (double& chance : chances) chance /= total;
  return chances;
}

std::optional<size_t> look_inside(const Problem& problem, const Bracket& bracket, const Evidence& evidence,
                                  const std::vector<Gap>& gaps) {
  if (gaps.empty()) return std::nullopt;
  size_t untested = 0;
  for (const auto& gap : gaps) untested += gap.last - gap.first + 1;
  const Gap& widest = *std::max_element(gaps.begin(), gaps.end(),
                                        [](auto& a, auto& b) { return a.last - a.first < b.last - b.first; });
  const size_t span = bracket.bad - bracket.first_step();
  const bool is_short = span <= 2 * problem.patience;
  const bool is_sampled =
      (widest.last - widest.first + 1) * problem.patience <= span || span - untested >= 8 * problem.patience;
  for (const size_t position : evidence.ready) {
    if (position >= bracket.first_step() && position < bracket.bad && !evidence.probes.contains(position))
      return position;
  }
  return is_short || !is_sampled ? std::optional((widest.first + widest.last) / 2) : std::nullopt;
}

}  // namespace bisect
