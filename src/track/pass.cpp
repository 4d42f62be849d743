#include "src/track/pass.h"

#include <bit>
#include <ctime>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "builders/common/toolchain_store.h"

namespace bisect {
namespace {

constexpr std::uint64_t tips_kept_at_each_spacing = 4;

void keep_toolchain(Tracking& tracking, const std::string& fingerprint) {
  SuiteState& state = tracking.state;
  if (!fingerprint.empty()) state.kept[state.tips] = fingerprint;
  std::erase_if(state.kept, [&](const auto& tip) { return !is_worth_keeping(tip.first, state.tips); });
  Words fingerprints;
  for (const auto& [number, kept] : state.kept) fingerprints.push_back(kept);
  ToolchainStore(tracking.home.toolchains(), tracking.home.store_capacity)
      .pin(Hasher().add(state.name).hex(), fingerprints);
}

void save_tip(Tracking& tracking, const Revision& tip, const std::vector<Series>& series) {
  SuiteState& state = tracking.state;
  std::set<std::string> regressed;
  for (const auto& regression : state.regressions) {
    if (regression.is_open && regression.effect) regressed.insert(regression.check);
  }
  TipRow row{state.tips, tip.id, tip.subject, tip.time};
  for (auto& check : state.checks) {
    if (check.health == Health::passing || check.health == Health::regressed)
      check.health = regressed.contains(check.name) ? Health::regressed : Health::passing;
    row.healths += check.cells.empty() ? not_a_check : health_letter(check.health);
  }
  tracking.tracked.save(state, row, series);
}

void record_tip(Tracking& tracking, const Repository& repository, const Revision& tip,
                const TipResults& results) {
  SuiteState& state = tracking.state;
  state.updated = std::time(nullptr);
  follow_rewritten_branch(state, repository, tip.id);
  if (std::exchange(state.tip, tip.id) != tip.id) ++state.tips;
  state.tip_subject = tip.subject;
  state.tip_failure = results.failure;
  const auto has_run = [](const auto& check) { return !check.second.runs.empty(); };
  if (!results.failure && std::ranges::any_of(results.by_check, has_run)) state.last_built = tip.id;
  std::vector<Series> series;
  for (const auto& check : tracking.config.checks) {
    const TipResult& result = results.by_check.at(check.name);
    note_result(tracking, check, result, tip.id);
    if (auto longer = check.spec.metric.empty() ? std::nullopt : note_metric(tracking, check, result))
      series.push_back(std::move(*longer));
  }
  note_checks_that_left(state, tracking.config);
  keep_toolchain(tracking, results.fingerprint);
  save_tip(tracking, tip, series);
}

}  // namespace

bool is_worth_keeping(std::int64_t number, std::int64_t latest) {
  const std::uint64_t spacing =
      std::bit_floor(std::max<std::uint64_t>(std::uint64_t(latest - number) / tips_kept_at_each_spacing, 1));
  return std::uint64_t(number - 1) % spacing == 0;
}

FileLock lock_suite(const Home& home, const std::string& suite, Log& log) {
  const fs::path path = home.state / "locks" / Hasher().add(suite).hex();
  if (auto lock = FileLock::try_take(path)) return std::move(*lock);
  log.say("Another pass is working on this suite; waiting for it.");
  return FileLock::wait_for(path);
}

void run_pass(Tracking& tracking) {
  const TrackConfig& config = tracking.config;
  SuiteState& state = tracking.state;
  state.notes.clear();
  std::string fetch_error;
  try {
    if (!config.remote.empty()) fetch_branch(config);
  } catch (const MachineError& error) {
    state.notes.push_back(fetch_error = error.what());
  }
  const Repository repository(config.base.repository);
  const Revision tip = repository.commit(tip_of(repository, config));
  state.project_url = repository.web_address();
  state.branch = config.branch;
  tracking.log.say(fmt::format("Tracking {} at {} {}", config.branch, short_id(tip.id), tip.subject));

  const TipResults results = test_tip(tracking, tip);
  record_tip(tracking, repository, tip, results);
  const std::string search_error = carry_out_searches(tracking, results);
  if (!search_error.empty()) state.notes.push_back(search_error);
  save_tip(tracking, tip, {});
  if (!(fetch_error + search_error).empty())
    throw MachineError("{}", fetch_error.empty() ? search_error : fetch_error);
}

}  // namespace bisect
