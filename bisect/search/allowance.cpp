#include "bisect/search/allowance.h"

#include <algorithm>

#include "bisect/search/belief.h"

namespace bisect {
namespace {

// A probe that has followed the clues makes a new base, which is of no use if it has left nothing to spend
// there.
constexpr double share_of_build_for_transplants = 0.6;

}  // namespace

Allowance::Allowance(const Problem& problem, const Evidence& evidence, const Halving& halving)
    : halving_(halving),
      span_(span_of(bracket_of(problem, evidence))),
      halving_now_(halving.seconds(span_)),
      whole_build_(halving.far_probe() + problem.costs.more_seconds_when_clean),
      seconds_for_lead_(problem.seconds_for_lead) {
  // A revision that cannot be tested would have cost halving as much, so it is no loss.
  double spent = 0;
  Evidence at_start{.probes = evidence.probes};
  for (const auto& [position, seconds] : evidence.spending.probes) {
    const auto probe = at_start.probes.extract(position);
    if (probe && is_decisive(probe.mapped().verdict)) spent += seconds;
  }
  double on_these_ends = 0;
  for (const auto& experiment : evidence.experiments) {
    spent += experiment.seconds;
    if (experiment.base + 1 == span_.first || experiment.base == span_.last)
      on_these_ends += experiment.seconds;
  }
  const double halving_at_start = halving.seconds(span_of(bracket_of(problem, at_start)));
  spare_ = (1 + share_for_gambles) * halving_at_start - spent - halving_now_;
  spare_on_these_ends_ = share_for_gambles * halving_now_ - on_these_ends;
}

bool Allowance::allows_probe(size_t position, double seconds, double chance_bad, bool follows_lead) const {
  if (position == halving_.middle(span_)) return true;
  const double if_bad = halving_.seconds({span_.first, position});
  const double if_good = halving_.seconds({position + 1, span_.last});
  const double chance_to_win = if_bad < if_good ? chance_bad : 1 - chance_bad;
  const double loss = seconds + std::max(if_bad, if_good) - halving_now_;
  return loss <= std::max(0.0, spare_ + (follows_lead ? builds_for_lead : chance_to_win) * whole_build_);
}

bool Allowance::allows_transplant(double seconds, double chance_to_flip) const {
  if (seconds_for_lead_) return seconds <= *seconds_for_lead_;
  return seconds <= std::min(spare_ + std::max(share_of_build_for_transplants, chance_to_flip) * whole_build_,
                             spare_on_these_ends_ + chance_to_flip * whole_build_);
}

double Allowance::most_seconds() const { return halving_now_ + std::max(0.0, spare_ + whole_build_); }

}  // namespace bisect
