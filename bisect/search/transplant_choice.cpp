#include "bisect/search/transplant_choice.h"

#include <algorithm>
#include <numeric>

#include "bisect/search/belief.h"

namespace bisect {
namespace {

// Beyond this, nearly every group has a member that does not compile.
constexpr size_t largest_group = 64;

// A hunk that does not compile is dropped and its file is compiled again.
constexpr double allowance_for_repairs = 1.25;

// What earlier experiments on one base allow. Each rule keeps the same thing from being tried twice.
class Precedents {
 public:
  Precedents(const Evidence& evidence, size_t base) {
    for (const auto& experiment : evidence.experiments) {
      if (experiment.base != base) continue;
      ++(experiment.result == Experiment::Result::failed ? failures_ : answers_);
      for (const auto& [step, fit] : experiment.steps) {
        if (experiment.result == Experiment::Result::unchanged || experiment.steps.size() == 1 ||
            (fit == Fit::none && experiment.result != Experiment::Result::failed)) {
          spent_.insert(step);
        }
        size_t& limit = limits_.try_emplace(step, largest_group).first->second;
        limit = std::min(limit, (experiment.steps.size() + 1) / 2);
      }
    }
  }

  [[nodiscard]] bool is_spent(size_t step) const { return spent_.contains(step); }

  // After a group has flipped or failed, its members are tried in groups of at most half its size.
  [[nodiscard]] size_t group_limit(size_t step) const {
    const auto found = limits_.find(step);
    return found == limits_.end() ? largest_group : found->second;
  }

  // Learnt, so that a project where transplants rarely build soon stops trying them.
  [[nodiscard]] double chance_of_answer() const { return (answers_ + 2) / (answers_ + failures_ + 2); }

 private:
  std::set<size_t> spent_;
  std::map<size_t, size_t> limits_;
  double answers_ = 0;
  double failures_ = 0;
};

// Likeliest for their cost first.
std::vector<size_t> candidates_for(const Problem& problem, const Bracket& bracket,
                                   const Precedents& precedents, const std::vector<double>& belief) {
  std::vector<double> file_seconds;
  for (const auto& users : problem.costs.file_users) {
    double& seconds = file_seconds.emplace_back();
    for (const auto unit : users) seconds += problem.costs.unit_seconds[unit];
  }
  std::vector<std::pair<double, size_t>> ranked;
  for (size_t step = std::max<size_t>(bracket.first_step(), 1); step <= bracket.bad; ++step) {
    const Movable& movable = problem.movable[step];
    if (movable.fit == Fit::none || precedents.is_spent(step)) continue;
    double seconds = 1e-3 + problem.costs.build_overhead / 8;
    for (const auto file : movable.files) seconds += file_seconds[file];
    ranked.emplace_back(-belief[step] * chance_to_flip(movable.fit) / seconds, step);
  }
  const auto cut = ranked.begin() + static_cast<std::ptrdiff_t>(std::min(ranked.size(), largest_group));
  std::partial_sort(ranked.begin(), cut, ranked.end());
  std::vector<size_t> steps;
  std::transform(ranked.begin(), cut, std::back_inserter(steps),
                 [](const auto& entry) { return entry.second; });
  return steps;
}

std::optional<TransplantChoice> best_on(size_t base, const Problem& problem, const Evidence& evidence,
                                        const std::vector<double>& belief) {
  const Bracket bracket = bracket_of(problem, evidence);
  const Precedents precedents(evidence, base);
  const bool undoes = base == bracket.bad;
  const double all_priors = std::accumulate(problem.prior.begin(), problem.prior.end(), 0.0);
  std::optional<TransplantChoice> best;
  std::vector<size_t> group;
  CostTally tally(problem.costs);
  size_t limit = largest_group;
  double held = 0;   // the chance that the group holds the culprit
  double flips = 0;  // and that it then flips
  double noise = 0;  // the entropy of the result that is left if it does
  double masks = 0.005;
  for (const size_t step : candidates_for(problem, bracket, precedents, belief)) {
    limit = std::min(limit, precedents.group_limit(step));
    if (group.size() >= limit) break;
    group.push_back(step);
    tally.add(problem.movable[step].files);
    const double chance =
        precedents.group_limit(step) < largest_group ? 0.97 : chance_to_flip(problem.movable[step].fit);
    held += belief[step];
    flips += belief[step] * chance;
    noise += belief[step] * entropy(chance);
    if (undoes) masks += mask_chance * problem.prior[step] / all_priors;
    const double bits = (entropy(flips + (1 - held) * masks) - noise - (1 - held) * entropy(masks)) *
                        precedents.chance_of_answer();
    const double seconds = allowance_for_repairs * tally.seconds() + problem.costs.build_overhead +
                           problem.costs.test_seconds + 1e-3;
    if (!best || bits / seconds > best->bits / best->seconds) best = {{base, group}, bits, seconds};
  }
  if (best) {
    auto& steps = best->transplant.steps;
    std::sort(steps.begin(), steps.end(), [&](size_t a, size_t b) { return undoes ? a > b : a < b; });
  }
  return best;
}

}  // namespace

std::optional<TransplantChoice> choose_transplant(const Problem& problem, const Evidence& evidence,
                                                  const std::vector<double>& belief) {
  if (problem.movable.empty()) return std::nullopt;
  const Bracket bracket = bracket_of(problem, evidence);
  std::optional<TransplantChoice> best;
  for (const auto base : {std::optional(bracket.bad), bracket.good}) {
    if (!base || !evidence.built.contains(*base)) continue;
    auto choice = best_on(*base, problem, evidence, belief);
    if (choice && (!best || choice->bits / choice->seconds > best->bits / best->seconds))
      best = std::move(choice);
  }
  return best;
}

}  // namespace bisect
