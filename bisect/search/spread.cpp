#include "bisect/search/spread.h"

#include "bisect/search/belief.h"

namespace bisect {

std::vector<size_t> spread_probes(const Problem& problem, const Evidence& evidence, size_t count) {
  const Bracket bracket = bracket_of(problem, evidence);
  const std::vector<double> belief = belief_of(problem, evidence);
  // Between two revisions with the same obstacle, a third is no use.
  const auto is_hopeless = [&](size_t position) {
    const auto above = evidence.probes.lower_bound(position);
    if (above == evidence.probes.end() || above->first == position) return above != evidence.probes.end();
    return above != evidence.probes.begin() && !is_decisive(above->second.verdict) &&
           !is_decisive(std::prev(above)->second.verdict) &&
           std::prev(above)->second.obstacle == above->second.obstacle;
  };
  std::multimap<double, size_t> open;  // by the chance that the position is bad
  double chance = 0;
  for (size_t position = bracket.first_step(); position < bracket.bad; ++position) {
    chance += belief[position];
    if (!is_hopeless(position)) open.emplace(chance, position);
  }
  std::vector<size_t> chosen;
  for (size_t i = 1; i <= count && !open.empty(); ++i) {
    const double share = double(i) / double(count + 1);
    auto nearest = open.lower_bound(share);
    if (nearest == open.end() ||
        (nearest != open.begin() && share - std::prev(nearest)->first < nearest->first - share))
      --nearest;
    chosen.push_back(nearest->second);
    open.erase(nearest);
  }
  return chosen;
}

}  // namespace bisect
