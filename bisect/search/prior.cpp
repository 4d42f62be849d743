#include "bisect/search/prior.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace bisect {
namespace {

// This share ignores every clue but relevance, which bounds what misleading clues can cost.
constexpr double share_without_clues = 0.08;

// LLVM's crash traces name the file of the fix about two times in three; the cause is named less often.
constexpr double share_for_trace_file = 0.35;
constexpr double share_for_trace_function = 0.1;
constexpr double share_for_pass = 0.15;

// A bump holds many commits, and testing round it spares building the dependency for revisions in between.
// This is beside the 1 that all other clues share.
constexpr double weight_of_bumps = 1.5;

double relevance_weight(const Clues& clues) {
  switch (clues.relevance) {
    case Relevance::none: return 1e-4;
    case Relevance::nearby: return 0.01;
    case Relevance::possible: return 0.3;
    default: return 1;
  }
}

// Code that never ran can only matter indirectly. The more of an edit ran, the nearer it is to the failing
// path.
double coverage_weight(const Clues& clues) {
  const double known = clues.functions_run + clues.functions_idle;
  // No trace shows a table, but one that has the failing instruction is as good as run.
  if (known == 0) return clues.named_code.empty() ? 0.3 : 1;
  const double share = clues.functions_run / known;
  return (clues.edits_beyond_functions ? 0.08 : 0.02) +
         share * share * std::sqrt(std::min(clues.functions_run, 9));
}

double clue_weight(const Clues& clues) {
  return relevance_weight(clues) * coverage_weight(clues) * (clues.changes_tests ? 3 : 1) *
         (clues.says_nfc ? 0.3 : 1) * (clues.undone_on_route ? 0.02 : 1) * (clues.reverted_later ? 8 : 1) *
         (clues.in_back_end ? 2 : 1) * (1 + clues.gain_from_word + clues.gain_from_name);
}

// A function on the stack has run, whatever else the commit edits. Further out, most failures have the same
// ones.
double weight_on_stack(const Clues& clues) {
  return clues.trace_function.empty()
             ? 0
             : clue_weight(clues) / coverage_weight(clues) / double(1 + clues.trace_depth);
}

}  // namespace

std::vector<double> prior_from(const std::vector<Clues>& clues, double chance_good_end_is_not) {
  std::vector<double> prior(clues.size());
  // Spreads a share over the steps by weight, and says how much of it found a place.
  const auto spread = [&](double share, const std::function<double(const Clues&)>& weight) {
    double total = 0;
    for (size_t step = 1; step < clues.size(); ++step) total += weight(clues[step]);
    for (size_t step = 1; step < clues.size() && total > 0; ++step)
      prior[step] += share * weight(clues[step]) / total;
    return total > 0 ? share : 0;
  };
  double left = 1 - spread(share_without_clues, relevance_weight);
  const double for_files =
      spread(share_for_trace_file, [](const Clues& c) { return c.trace_file.empty() ? 0 : clue_weight(c); });
  // A trace that names no file says as much by its functions.
  left -= for_files + spread(share_for_trace_function + share_for_trace_file - for_files, weight_on_stack);
  left -= spread(share_for_pass, [](const Clues& c) { return c.pass.empty() ? 0 : clue_weight(c); });
  spread(left, clue_weight);
  spread(weight_of_bumps, [](const Clues& c) { return c.moves_pin ? 1 : 0; });

  for (size_t step = 1; step < clues.size(); ++step) prior[step] *= clues[step].against_releases ? 0.02 : 1;
  const double total = std::accumulate(prior.begin(), prior.end(), 0.0);
  for (size_t step = 1; step < clues.size(); ++step) prior[step] *= (1 - chance_good_end_is_not) / total;
  prior[0] = chance_good_end_is_not;
  return prior;
}

std::vector<size_t> likeliest_first(const std::vector<Clues>& clues) {
  const std::vector<double> prior = prior_from(clues, 0);
  std::vector<size_t> steps;
  for (size_t step = 1; step < clues.size(); ++step) {
    if (clues[step].relevance >= Relevance::possible) steps.push_back(step);
  }
  std::stable_sort(steps.begin(), steps.end(), [&](size_t a, size_t b) { return prior[a] > prior[b]; });
  return steps;
}

std::vector<std::string> reasons_from(const Clues& clues) {
  std::vector<std::string> reasons;
  if (!clues.trace_function.empty())
    reasons.push_back(fmt::format("edits {}, which the failure names", clues.trace_function));
  if (!clues.trace_file.empty())
    reasons.push_back(fmt::format("changes {}, which the failure points to", clues.trace_file));
  if (!clues.pass.empty()) reasons.push_back(fmt::format("changes the failing pass, {}", clues.pass));
  if (clues.functions_run > 0) {
    reasons.push_back(fmt::format("the reproducer runs {} of the {} functions that it edits",
                                  clues.functions_run, clues.functions_run + clues.functions_idle));
  }
  if (clues.gain_from_name >= 1)
    reasons.push_back(fmt::format("changes code, tables or tests that name {}", clues.named_code));
  if (clues.gain_from_word >= 1)
    reasons.push_back(
        fmt::format("shares the word \"{}\" with the reproducer or its failure", clues.shared_word));
  if (clues.moves_pin) reasons.emplace_back("moves the pin of a dependency");
  if (clues.in_back_end) reasons.emplace_back("changes the back end in use");
  if (clues.reverted_later) reasons.emplace_back("was reverted later");
  if (clues.changes_tests) reasons.emplace_back("changes tests");
  if (reasons.empty())
    reasons.emplace_back(clues.relevance == Relevance::certain ? "changes an input of the tools" : "no clue");
  return reasons;
}

}  // namespace bisect
