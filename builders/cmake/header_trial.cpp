#include "builders/cmake/header_trial.h"

namespace bisect {
namespace {

// Below these, the trial itself would cost about as much as could be won.
constexpr size_t fewest_members = 12;
constexpr double least_seconds_for_file = 0.25;

// All of a group is compiled again when one of its headers changes, and clean builds cannot use its objects.
constexpr double least_share_saved = 0.25;

// CPU seconds over all the group's files; zero if it does not pay.
double seconds_saved(CMakeTree& tree, TunedManifest& tuned, const HeaderPlan& plan, size_t group) {
  HeaderPlan trial = plan;
  for (size_t other = 0; other < plan.groups.size(); ++other) {
    if (other != group) trial.groups[other].headers.clear();
  }
  const Words precompiled = tuned.write(trial);
  const auto members = tuned.members_by_size(group);
  if (members.size() < fewest_members) return 0;
  const NinjaEdge& sample = *members[members.size() / 2];

  bool has_failed = false;
  const auto seconds_for = [&](const Words& targets) {
    if (has_failed || targets.empty()) return 0.0;
    const ProcessResult result = tree.make(targets, TunedManifest::file_name);
    has_failed = !result.ok();
    return result.cpu_seconds;
  };
  tuned.write({});
  seconds_for(sample.order_only);
  const double starting_ninja = seconds_for(sample.order_only);
  const double plain = seconds_for(sample.outputs) - starting_ninja;
  if (plain < least_seconds_for_file) return 0;
  tuned.write(trial);
  const double precompiling = seconds_for(precompiled) - starting_ninja;
  const double with_header = seconds_for(sample.outputs) - starting_ninja;
  const auto count = double(members.size());
  const double saved = (plain - with_header) * count - precompiling;
  return !has_failed && saved > least_share_saved * plain * count ? saved : 0;
}

}  // namespace

void keep_headers_that_pay(CMakeTree& tree, TunedManifest& tuned, HeaderPlan& plan, size_t first) {
  for (size_t group = first; group < plan.groups.size(); ++group) {
    const double saved = plan.groups[group].headers.empty() ? 0 : seconds_saved(tree, tuned, plan, group);
    if (saved == 0) plan.groups[group].headers.clear();
    plan.seconds_saved += saved;
  }
}

}  // namespace bisect
