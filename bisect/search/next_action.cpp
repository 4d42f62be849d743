#include "bisect/search/next_action.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "bisect/search/belief.h"
#include "bisect/search/gaps.h"
#include "bisect/search/lead.h"
#include "bisect/search/probe_prices.h"
#include "bisect/search/transplant_choice.h"

namespace bisect {
namespace {

// What a fresh checkout and an empty build folder add to a build of LLVM, as a share of a whole one.
constexpr double share_for_starting_afresh = 0.05;

// Among this few commits, halving is no change of plan that is worth a word.
constexpr size_t few_steps = 8;

// A transplant that tells less is not worth the wait, however far off the first real probe is.
constexpr double least_bits_for_lead = 0.05;

// Many a "fix the build" is about another compiler.
constexpr double chance_to_build_before_fix = 0.6;

// A lead also spares the partial probes next to the answer. Replays of real searches do best with this.
constexpr double premium_on_partial_probes = 1.5;

// The shares of the belief at which probes are weighed.
constexpr std::array splits{0.5, 0.4, 0.6, 0.3, 0.7, 0.15, 0.85};

// One that alone has flipped a verdict, or altered the failure.
bool is_lead(const Evidence& evidence, size_t step) {
  return std::any_of(
      evidence.experiments.begin(), evidence.experiments.end(), [&](const Experiment& experiment) {
        return (experiment.result == Experiment::Result::flipped || experiment.alters_failure) &&
               experiment.asked.size() == 1 && experiment.asked.contains(step);
      });
}

// A first clean build costs a whole one, which verifying would have to spend later if the answer is here. So
// it pays when that chance outweighs what an incremental build would save now, which for a far revision is
// next to nothing. Beside a first, only the fresh checkout and configuration are at stake.
bool pays_to_build_cleanly(const Problem& problem, const Evidence& evidence,
                           const std::vector<double>& belief, size_t position, double compiling) {
  if (evidence.is_flaky || evidence.ready.contains(position)) return false;
  // Such a step is no answer, whatever it has done.
  for (const Landing& landing : problem.taken_back) {
    if (landing.step == position || landing.step == position + 1) return false;
  }
  const double full = problem.costs.full_build() + problem.costs.more_seconds_when_clean;
  const double overhead = share_for_starting_afresh * full;
  const double beside_first = (evidence.clean.contains(position - 1) ? belief[position] : 0) +
                              (evidence.clean.contains(position + 1) ? belief[position + 1] : 0);
  const double chance = belief[position] + belief[position + 1];
  // Real leads are right more often than the belief says.
  const bool is_expected =
      problem.seconds_for_lead || is_lead(evidence, position) || is_lead(evidence, position + 1);
  return chance > (is_expected ? 0.5 : 0.99) || beside_first > 0.5 ||
         beside_first * (compiling + overhead) > overhead || chance * full > full - compiling + overhead;
}

bool alters_failure(const Evidence& evidence, size_t step) {
  return std::any_of(
      evidence.experiments.begin(), evidence.experiments.end(), [&](const Experiment& experiment) {
        return experiment.alters_failure && experiment.asked.size() == 1 && experiment.asked.contains(step);
      });
}

class ActionChooser {
 public:
  ActionChooser(const Problem& problem, const Evidence& evidence, const Bracket& bracket,
                std::vector<Gap> gaps)
      : problem_(problem), evidence_(evidence), span_(span_of(bracket)), gaps_(std::move(gaps)) {}

  [[nodiscard]] Plan choose() const {
    if (const auto edge = edge_chances(span_, gaps_, belief_, problem_.prior);
        !edge.empty() && !problem_.costs.unit_seconds.empty())
      return probe_for_edge(edge);
    const std::vector<Option> options = probes_by_merit();
    // Around an obstacle there is no middle to go back to.
    const bool is_clear = std::none_of(gaps_.begin(), gaps_.end(), std::mem_fn(&Gap::borders_obstacle));
    const auto allowed = std::find_if(options.begin(), options.end(), [&](const Option& option) {
      return !is_clear || allows(option.position);
    });
    size_t position = allowed == options.end() ? options[0].position : allowed->position;
    // The revision between two steps is next to both ends of the answer, which can share its clean build.
    if (is_clear && position == likeliest_ && position > span_.first && alters_failure(evidence_, position))
      --position;
    Plan plan{Probe{position, pays_to_build_cleanly(problem_, evidence_, belief_, position,
                                                    seconds_at_.compiling(position))},
              seconds_at_(position),
              position != options[0].position && position == halving_.middle(span_) &&
                  span_.last - span_.first > few_steps};
    const auto transplant =
        evidence_.is_flaky ? std::nullopt : choose_transplant(problem_, evidence_, belief_, allowance_);
    if (transplant &&
        (transplant->seconds < transplant->bits() * seconds_for_bit(options[0]) || hastens_lead(*transplant)))
      plan = {transplant->transplant, transplant->seconds};
    if (const auto lead = evidence_.is_flaky ? std::nullopt : standing_lead(evidence_, belief_))
      plan = sequel_to_undo(problem_, evidence_, *lead).value_or(plan);
    plan.most_seconds_left = allowance_.most_seconds();
    plan.likely_seconds_left = halving_.seconds_beside_the_answer(span_, weights_);
    return plan;
  }

 private:
  struct Option {
    size_t position = 0;
    double seconds_in_all = 0;
  };

  [[nodiscard]] double chance_bad(size_t position) const { return weights_.of({span_.first, position}); }

  // Between a culprit's first landing and its revert, a probe is bad and leads away from the answer.
  [[nodiscard]] double chance_to_tell(const Gap& gap, size_t position) const {
    double chance = gap.chance_testable(position);
    if (problem_.likely_broken.contains(position)) chance *= chance_to_build_before_fix;
    for (const auto& [step, revert, again] : problem_.taken_back) {
      if (again != 0 && step <= position && position < revert) chance *= 1 - 0.99 * belief_[again];
    }
    return chance;
  }

  // On the user's build the time for transplants is set aside, so a few that disappoint do not end them.
  [[nodiscard]] bool hastens_lead(const TransplantChoice& choice) const {
    const bool would_be_one = choice.transplant.moves.size() == 1 && choice.transplant.chance_expected > 0.5;
    return (problem_.seconds_for_lead ? choice.bits_at_best > least_bits_for_lead
                                      : problem_.seeks_lead && would_be_one) &&
           !standing_lead(evidence_, belief_);
  }

  // The revision next to the stretch tells less than the one in the middle of the chances, but may cost far
  // less.
  [[nodiscard]] Plan probe_for_edge(const std::vector<double>& chances) const {
    const Gap& gap = gaps_.back();
    const Weights weights(chances);
    const auto rate = [&](size_t at) { return entropy(weights.of({gap.first, at})) / seconds_at_(at); };
    const size_t middle = weights.split({gap.first, gap.last + 1}, 0.5);
    const size_t next = is_decisive(gap.above->verdict) ? gap.first : gap.last;
    const size_t at = rate(next) > rate(middle) ? next : middle;
    return {Probe{at, pays_to_build_cleanly(problem_, evidence_, chances, at, seconds_at_.compiling(at))},
            seconds_at_(at), false, allowance_.most_seconds()};
  }

  [[nodiscard]] bool allows(size_t position) const {
    const bool follows_lead =
        (position == likeliest_ || position + 1 == likeliest_) && is_lead(evidence_, likeliest_);
    return evidence_.ready.contains(position) ||
           allowance_.allows_probe(position, seconds_at_(position), chance_bad(position), follows_lead);
  }

  // It finds what is cheap and what gets round an obstacle, which no fixed share of the belief would.
  [[nodiscard]] size_t most_telling_for_its_price() const {
    size_t best = 0;
    double best_rate = -1;
    for (const Gap& gap : gaps_) {
      for (size_t position = gap.first; position <= gap.last; ++position) {
        const double rate =
            entropy(chance_bad(position)) * chance_to_tell(gap, position) / seconds_at_(position);
        if (rate > best_rate) std::tie(best, best_rate) = std::pair(position, rate);
      }
    }
    return best;
  }

  // Looking ahead takes both ends of a span as built, so a lead near an unbuilt end always seems cheaper
  // later. A probe elsewhere can save its build only by ruling it out.
  [[nodiscard]] bool only_puts_off_lead(size_t position) const {
    const bool can_test_lead = std::any_of(gaps_.begin(), gaps_.end(), [&](const Gap& gap) {
      return gap.first <= likeliest_ && likeliest_ <= gap.last && !gap.borders_obstacle();
    });
    if (!can_test_lead || belief_[likeliest_] <= 0.5 || !is_lead(evidence_, likeliest_) ||
        !allows(likeliest_) || position == likeliest_ || position + 1 == likeliest_)
      return false;
    const double rules_it_out = position > likeliest_ ? 1 - chance_bad(position) : chance_bad(position);
    return seconds_at_(position) > rules_it_out * seconds_at_(likeliest_);
  }

  [[nodiscard]] std::vector<Option> probes_by_merit() const {
    std::vector<size_t> positions{most_telling_for_its_price()};
    for (const double share : splits) positions.push_back(weights_.split(span_, share));
    positions.insert(positions.end(), {likeliest_, likeliest_ - 1, halving_.middle(span_)});
    std::vector<Option> options;
    for (const size_t position : positions) {
      const auto gap = std::find_if(gaps_.begin(), gaps_.end(), [&](const Gap& gap) {
        return gap.first <= position && position <= gap.last;
      });
      if (gap == gaps_.end() || only_puts_off_lead(position)) continue;
      const double bad = std::min(1.0, chance_bad(position));
      options.push_back({position, seconds_at_(position) / chance_to_tell(*gap, position) +
                                       bad * halving_.seconds({span_.first, position}, weights_) +
                                       (1 - bad) * halving_.seconds({position + 1, span_.last}, weights_)});
    }
    // Where all probes cost the same, the most telling is the best, and looking ahead would only add its
    // noise.
    const bool is_flat = problem_.costs.unit_seconds.empty();
    std::stable_sort(options.begin() + (is_flat ? 1 : 0), options.end(),
                     [](const Option& a, const Option& b) { return a.seconds_in_all < b.seconds_in_all; });
    return options;
  }

  // What probes pay for a bit. Those of the culprit and its parent do not count if the proof can use them.
  [[nodiscard]] double seconds_for_bit(const Option& first) const {
    double bits = 1e-9;
    for (size_t step = span_.first; step <= span_.last; ++step)
      bits -= belief_[step] > 0 ? belief_[step] * std::log2(belief_[step]) : 0;
    if (problem_.costs.more_seconds_when_clean > 0)
      return premium_on_partial_probes * std::min(first.seconds_in_all / bits, halving_.far_probe());
    const size_t at = first.position;
    const double bad = std::min(1.0, chance_bad(at));
    const double wasted = seconds_at_(at) * (1 - belief_[at] - belief_[at + 1]) +
                          bad * halving_.seconds_beside_the_answer({span_.first, at}, weights_) +
                          (1 - bad) * halving_.seconds_beside_the_answer({at + 1, span_.last}, weights_);
    return std::min(wasted / bits, halving_.far_probe());
  }

  const Problem& problem_;
  const Evidence& evidence_;
  Span span_;
  std::vector<Gap> gaps_;
  std::vector<double> belief_ = belief_of(problem_, evidence_);
  size_t likeliest_ = size_t(std::max_element(belief_.begin(), belief_.end()) - belief_.begin());
  Weights weights_{belief_};
  ProbePrices seconds_at_{problem_, evidence_, span_.first, span_.last};
  Halving halving_{problem_.costs, problem_.last()};
  Allowance allowance_{problem_, evidence_, halving_};
};

}  // namespace

Plan plan_on_verdicts(const Problem& problem, const Evidence& evidence) {
  const Bracket bracket = bracket_of(problem, evidence);
  const std::vector<Gap> gaps = gaps_in(bracket, evidence);
  std::vector<Gap> open = gaps;
  std::erase_if(open, std::mem_fn(&Gap::is_inside_stretch));
  if (!open.empty()) return ActionChooser(problem, evidence, bracket, std::move(open)).choose();
  const auto position = look_inside(problem, bracket, evidence, gaps);
  if (!position) return {bracket};
  return {Probe{*position}, ProbePrices(problem, evidence, *position, *position)(*position)};
}

}  // namespace bisect
