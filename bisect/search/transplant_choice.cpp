#include "bisect/search/transplant_choice.h"

#include <algorithm>
#include <numeric>

#include "bisect/search/belief.h"

namespace bisect {
namespace {

// Beyond this, nearly every group has a member that does not compile.
constexpr size_t largest_group = 64;
constexpr size_t moves_weighed = 128;

// A hunk that does not compile is dropped and its file is compiled again.
constexpr double allowance_for_repairs = 1.25;

// Taking the build folder to the other end refills it from ccache. The transplants made there share that.
constexpr double share_for_changing_ends = 0.03;

// What earlier experiments have taught. Each rule keeps the same thing from being tried twice.
class Precedents {
 public:
  Precedents(const Problem& problem, const Evidence& evidence, size_t base) : base_(base), history_(problem) {
    double answers = 0;
    double failures = 0;
    double flips = 0;
    double flips_expected = 0;
    for (const auto& experiment : evidence.experiments) {
      history_.add(experiment);
      const bool flipped = experiment.result == Experiment::Result::flipped;
      if (experiment.result != Experiment::Result::failed) {
        answers += 1;
        flips += flipped ? 1 : 0;
        flips_expected += experiment.chance_expected;
      } else {
        // One member is enough to spoil a group, and the others are no worse for it.
        failures += 1 / double(std::max<size_t>(experiment.asked.size(), 1));
      }
      if (experiment.base == base) learn_limits(experiment);
    }
    trust_ = (answers + 2) / (answers + failures + 2) * std::min(1.0, (flips + 1) / (flips_expected + 1));
  }

  [[nodiscard]] bool is_spent(size_t step, Fit fit) const {
    return fit == Fit::none || (spent_.contains(step) && fit <= spent_.at(step));
  }

  // After a group has flipped or failed, its members are tried in groups of at most half its size.
  [[nodiscard]] size_t group_limit(size_t step) const {
    const auto found = limits_.find(step);
    return found == limits_.end() ? largest_group : found->second;
  }

  [[nodiscard]] double chance_to_flip(size_t step, Fit fit) const {
    return history_.chance_to_flip(base_, step, fit);
  }

  // It falls where transplants do not build, or flip less often than the clues say that they should.
  [[nodiscard]] double trust() const { return trust_; }

 private:
  void learn_limits(const Experiment& experiment) {
    const bool is_alone = experiment.asked.size() == 1;
    for (const auto& [step, fit] : experiment.asked) {
      if (is_alone || experiment.result == Experiment::Result::unchanged)
        spent_[step] = std::max(spent_[step], fit);
      if (is_alone && experiment.result == Experiment::Result::flipped) spent_[step] = Fit::whole;
      if (experiment.result == Experiment::Result::unchanged) continue;
      size_t& limit = limits_.try_emplace(step, largest_group).first->second;
      limit = std::min(limit, (experiment.asked.size() + 1) / 2);
    }
  }

  size_t base_;
  FlipHistory history_;
  std::map<size_t, Fit> spent_;
  std::map<size_t, size_t> limits_;
  double trust_ = 1;
};

struct Candidate {
  size_t step = 0;
  const Move* move = nullptr;
  double chance = 0;   // that it flips the verdict
  double seconds = 0;  // that it adds to a group
};

// The likeliest for its cost comes last.
void rank(std::vector<Candidate>& candidates) {
  std::stable_sort(candidates.begin(), candidates.end(), [](const Candidate& a, const Candidate& b) {
    return a.chance / a.seconds < b.chance / b.seconds;
  });
  if (candidates.size() > moves_weighed)
    candidates.erase(candidates.begin(), candidates.end() - moves_weighed);
}

// Grows a group move by move, and keeps the size at which it tells most for its time.
class GroupChooser {
 public:
  GroupChooser(const Problem& problem, const Evidence& evidence, const std::vector<double>& belief,
               size_t base)
      : problem_(problem),
        belief_(belief),
        span_(span_of(bracket_of(problem, evidence))),
        precedents_(problem, evidence, base),
        group_{.base = base},
        fixed_seconds_(problem.costs.build_overhead + problem.costs.test_seconds + 1e-3) {
    if (evidence.spending.build_folder.value_or(problem.last()) != base)
      fixed_seconds_ += share_for_changing_ends * problem.costs.full_build();
  }

  // Moves that are cheap alone make one group. A wide file is dear alone, but then makes all the moves that
  // touch its users free, so another group starts from the likeliest move whatever it costs.
  enum class Seed { cheapest, likeliest };

  std::optional<TransplantChoice> choose(Seed seed, const Allowance& allowance) {
    std::vector<Candidate> left = candidates();
    if (seed == Seed::likeliest && !left.empty()) {
      const auto is_wide = [&](const Candidate& c) {
        return c.seconds > fixed_seconds_ && allowance.allows_transplant(c.seconds, c.chance);
      };
      const auto first =
          std::max_element(left.begin(), left.end(), [&](const Candidate& a, const Candidate& b) {
            return (is_wide(a) ? a.chance : 0) < (is_wide(b) ? b.chance : 0);
          });
      add(*first);
      reprice(left);
    }
    rank(left);
    std::optional<TransplantChoice> best;
    while (true) {
      const TransplantChoice now = weigh();
      if (!group_.moves.empty() && allowance.allows_transplant(now.seconds, now.transplant.chance_expected) &&
          now.beats(best))
        best = now;
      std::erase_if(left, [&](const Candidate& c) {
        return group_.moves.contains(c.step) || precedents_.group_limit(c.step) <= group_.moves.size();
      });
      if (left.empty() || group_.moves.size() >= limit_) return best;
      add(left.back());
    }
  }

 private:
  [[nodiscard]] double least_seconds(const Move& move) const {
    return 1e-3 + problem_.costs.build_overhead / 8 + move.more_seconds;
  }

  [[nodiscard]] std::vector<Candidate> candidates() const {
    const std::vector<double> file_seconds = problem_.costs.file_seconds();
    const double full_build = problem_.costs.full_build();
    std::vector<Candidate> all;
    for (size_t step = std::max<size_t>(span_.first, 1); step <= span_.last; ++step) {
      for (const Move& move : problem_.moves_onto(group_.base, step)) {
        if (precedents_.is_spent(step, move.fit)) continue;
        double seconds = 0;
        for (const auto file : move.files) seconds += file_seconds[file];
        const double chance = belief_[step] * precedents_.chance_to_flip(step, move.fit);
        if (chance > 0)
          all.push_back({step, &move, chance, std::min(seconds, full_build) + least_seconds(move)});
      }
    }
    return all;
  }

  void reprice(std::vector<Candidate>& left) const {
    std::vector<double> file_seconds = tally_.seconds_by_file();
    for (Candidate& candidate : left) {
      candidate.seconds = least_seconds(*candidate.move);
      for (const auto file : candidate.move->files) candidate.seconds += file_seconds[file];
    }
  }

  void add(const Candidate& candidate) {
    const Move& move = group_.moves[candidate.step] = *candidate.move;
    limit_ = std::min(limit_, precedents_.group_limit(candidate.step));
    tally_.add(move.files);
    more_seconds_ += move.more_seconds;
    for (const size_t step : move.along) carried_[step] = std::max(carried_[step], move.fit);
    carried_[candidate.step] = std::max(carried_[candidate.step], move.fit);
  }

  [[nodiscard]] TransplantChoice weigh() const {
    double held = 0;   // the chance that the group holds the culprit
    double flips = 0;  // and that it then flips
    double noise = 0;  // the entropy of the result that is left if it does
    double masks = 0.005;
    for (const auto& [step, fit] : carried_) {
      const double chance = precedents_.chance_to_flip(step, fit);
      held += belief_[step];
      flips += belief_[step] * chance;
      noise += belief_[step] * entropy(chance);
      if (group_.base == span_.last) masks += mask_chance * problem_.prior[step] / all_priors_;
    }
    TransplantChoice choice{group_, entropy(flips + (1 - held) * masks) - noise - (1 - held) * entropy(masks),
                            precedents_.trust(),
                            allowance_for_repairs * (tally_.seconds() + more_seconds_) + fixed_seconds_};
    choice.transplant.chance_expected = flips;
    return choice;
  }

  const Problem& problem_;
  const std::vector<double>& belief_;
  Span span_;
  Precedents precedents_;
  Transplant group_;
  double fixed_seconds_;
  double all_priors_ = std::accumulate(problem_.prior.begin(), problem_.prior.end(), 0.0);
  CostTally tally_{problem_.costs};
  std::map<size_t, Fit> carried_;
  double more_seconds_ = 0;
  size_t limit_ = largest_group;
};

}  // namespace

std::optional<TransplantChoice> choose_transplant(const Problem& problem, const Evidence& evidence,
                                                  const std::vector<double>& belief,
                                                  const Allowance& allowance) {
  if (problem.moves.empty()) return std::nullopt;
  const Bracket bracket = bracket_of(problem, evidence);
  std::optional<TransplantChoice> best;
  for (const auto base : {std::optional(bracket.bad), bracket.good}) {
    if (!base || !evidence.built.contains(*base)) continue;
    for (const auto seed : {GroupChooser::Seed::cheapest, GroupChooser::Seed::likeliest}) {
      auto choice = GroupChooser(problem, evidence, belief, *base).choose(seed, allowance);
      if (choice && choice->beats(best)) best = std::move(choice);
    }
  }
  return best;
}

}  // namespace bisect
