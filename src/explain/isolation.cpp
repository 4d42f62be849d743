// From the program to its files.
//
// The suspects stand in a row, and the search finds the shortest start of it that fails with the bad
// toolchain. The last unit of that is needed. Unless what is needed so far fails alone, the search is made
// again among the units before it. So each file of the answer costs one search, and the answer itself has
// been seen to fail.
#include <fmt/format.h>

#include "src/explain/switched_case.h"

namespace bisect {
namespace {

constexpr size_t most_units = 8;

// What the calls of each unit came to.
std::map<Unit, Words> results_of(const std::vector<CallRecord>& calls) {
  std::map<Unit, Words> results;
  for (const auto& call : calls) results[call.unit].push_back(call.product);
  return results;
}

// The links come first, because the bad linker may be the only one that reads the bad compiler's bitcode.
std::vector<Unit> suspects_of(const std::vector<CallRecord>& bad, const std::vector<CallRecord>& good) {
  auto with_bad = results_of(bad);
  auto with_good = results_of(good);
  std::vector<Unit> suspects = units_of(bad);
  std::erase_if(suspects, [&](const Unit& unit) {
    return !with_good.contains(unit) || (with_good[unit] == with_bad[unit] && !has(with_bad[unit], ""));
  });
  std::stable_partition(suspects.begin(), suspects.end(), [](const Unit& unit) { return unit.is_link; });
  return suspects;
}

}  // namespace

std::set<Unit> isolate(const SwitchedCase& test) {
  if (const std::vector<Unit> units = units_of(test.calls); units.size() == 1) return {units[0]};
  if (!test.failing.good) throw CannotExplain("To find the file, give --good.");
  test.log.show({.what = "compiling with the good toolchain"});
  if (test.verdict({.is_bad = false, .records = true}) != Verdict::good)
    throw CannotExplain(
        "The test does not pass with the good toolchain for every compile and link, so no file can be named. "
        "Another tool or a library may be at fault.");
  std::vector<Unit> suspects = suspects_of(test.calls, test.compilers.calls());
  std::set<Unit> needed;
  const auto fails_with_first = [&](size_t count) {
    SwitchPlan plan{.is_bad = false, .others = needed};
    plan.others.insert(suspects.begin(), suspects.begin() + static_cast<std::ptrdiff_t>(count));
    test.log.show({.what = fmt::format("the bad toolchain for {} of {} compiles and links",
                                       plan.others.size(), suspects.size() + needed.size())});
    return test.verdict(plan) == Verdict::bad;
  };
  while (!suspects.empty() && needed.size() < most_units) {
    const size_t count = first_bad(std::vector<double>(suspects.size() + 1, 1), true, [&](size_t first) {
                           return fails_with_first(first) ? Verdict::bad : Verdict::good;
                         }).bad;
    needed.insert(suspects[count - 1]);
    suspects.resize(count - 1);
    if (fails_with_first(0)) return needed;
  }
  throw CannotExplain(
      fmt::format("The failure does not show with the bad toolchain for up to {} files, so no file is named.",
                  most_units));
}

}  // namespace bisect
