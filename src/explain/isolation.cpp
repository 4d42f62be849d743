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

Isolation search_among(std::vector<Unit> suspects, const SwitchedCase& test) {
  Isolation found;
  std::map<std::set<Unit>, Verdict> verdicts{{{}, Verdict::good}};
  const auto plan_with = [&](const auto first, const auto last) {
    SwitchPlan plan{.is_bad = false, .others = found.bad};
    plan.others.insert(first, last);
    return plan;
  };
  std::vector<std::pair<SwitchPlan, Verdict>> claims;
  const auto verdict_with = [&](const auto first, const auto last) {
    const std::set<Unit> bad = plan_with(first, last).others;
    test.log.show({.what = fmt::format("the bad toolchain for {} compiles and links", bad.size())});
    if (!verdicts.contains(bad)) verdicts[bad] = test.guess({.is_bad = false, .others = bad});
    return verdicts[bad];
  };
  const auto verdict_with_first = [&](size_t count) {
    return verdict_with(suspects.begin(), suspects.begin() + static_cast<std::ptrdiff_t>(count));
  };
  // Where the good linker is the newer, it is the one that reads both compilers' bitcode.
  const auto files = std::ranges::find(suspects, false, &Unit::is_link);
  if (files != suspects.begin() && verdict_with(files, suspects.end()) == Verdict::bad)
    suspects.erase(suspects.begin(), files);
  while (!suspects.empty() && found.bad.size() < most_units) {
    const size_t count = first_bad(std::vector<double>(suspects.size() + 1, 1), true, [&](size_t first) {
                           return verdict_with_first(first) == Verdict::bad ? Verdict::bad : Verdict::good;
                         }).bad;
    const Unit needed = suspects[count - 1];
    suspects.resize(count - 1);
    const Verdict without_it = verdict_with(suspects.begin(), suspects.end());
    claims.emplace_back(plan_with(suspects.begin(), suspects.end()), without_it);
    if (without_it == Verdict::good) found.at_fault.insert(needed);
    found.bad.insert(needed);
    if (verdict_with_first(0) != Verdict::bad) continue;
    if (found.at_fault.empty())
      throw CannotExplain("The two toolchains' files do not work together, so none can be named.");
    // A lone unit is needed, because the test passes with the good toolchain for everything.
    if (found.bad.size() == 1) claims.clear();
    if (test.verdict({.is_bad = false, .others = found.bad, .compiles_others_anew = true}) != Verdict::bad)
      throw CannotExplain("The failure does not show when its files are compiled anew, so none is named.");
    test.prove(claims);
    return found;
  }
  throw CannotExplain(
      fmt::format("The failure does not show with the bad toolchain for up to {} files, so no file is named.",
                  most_units));
}

}  // namespace

Isolation isolate(const SwitchedCase& test) {
  test.log.show({.what = "compiling with the good toolchain"});
  if (test.verdict({.is_bad = false, .records = true}) != Verdict::good)
    throw CannotExplain(
        "The test does not pass with the good toolchain for every compile and link, so no file can be named. "
        "Another tool or a library may be at fault.");
  const std::vector<Unit> suspects = suspects_of(test.calls, test.compilers->calls());
  Isolation found;
  test.search([&] { found = search_among(suspects, test); });
  return found;
}

}  // namespace bisect
