#include "bisect/search/repeats.h"

#include <algorithm>
#include <cmath>

namespace bisect {
namespace {

constexpr double seconds_for_insurance = 120;
constexpr double share_for_insurance = 0.1;
constexpr size_t most_repeats_on_route = 2000;
constexpr size_t most_runs_on_revision = 200;
constexpr double firm_log_odds = 7;  // about a thousand to one

}  // namespace

size_t runs_for(Doubt doubt) {
  switch (doubt) {
    case Doubt::may_be_stray: return 2;
    case Doubt::may_be_noisy: return 5;
    case Doubt::may_be_flaky: return 8;
    default: return 25;  // a failure that shows 3 times in 10 is then missed once in 7,000
  }
}

size_t affordable_runs(double test_seconds, double seconds_so_far) {
  const double seconds = std::max(seconds_for_insurance, share_for_insurance * seconds_so_far);
  return size_t(std::min(seconds / (test_seconds + 1e-3), double(most_repeats_on_route)));
}

size_t most_repeats(bool is_flaky, double test_seconds, double seconds_so_far) {
  return is_flaky ? most_repeats_on_route : affordable_runs(test_seconds, seconds_so_far);
}

double log_odds_of_bad(const Runs& runs, const FailureRates& rates) {
  const double bad = std::min(rates.when_bad, 0.99);
  const double good = std::max(rates.when_good, 1e-4);
  return double(runs.failures) * std::log(bad / good) +
         double(runs.passes) * std::log((1 - bad) / (1 - good));
}

bool is_firm(const Runs& runs, const FailureRates& rates) {
  return runs.failures + runs.passes >= most_runs_on_revision ||
         std::abs(log_odds_of_bad(runs, rates)) >= firm_log_odds;
}

}  // namespace bisect
