#include "src/store/run_recorder.h"

#include <fmt/format.h>

#include "bisect/base/host.h"
#include "bisect/base/process.h"
#include "bisect/base/secrets.h"
#include "bisect/model/names.h"

namespace bisect {
namespace {

constexpr double seconds_between_saves = 5;

}  // namespace

RunRecorder::RunRecorder(Store& store, std::int64_t run, Log& console)
    : store_(store), run_(run), console_(console), cpu_seconds_before_(children_cpu_seconds()) {
  const RunSummary before = store.run(run).value().summary;
  summary_.version = BISECT_VERSION;
  summary_.host = host_system() + " " + host_architecture();
  summary_.remedies = before.remedies;
  summary_.earlier_cost = before.earlier_cost + before.cost;
}

void RunRecorder::begin() {
  has_begun_ = true;
  store_.forget_probes(run_);
  save();
}

void RunRecorder::take_up(RunSummary before) {
  before.version = summary_.version;
  before.message.clear();
  before.cost = summary_.cost;
  before.earlier_cost = summary_.earlier_cost;
  summary_ = std::move(before);
  has_begun_ = true;
}

void RunRecorder::show(const Activity& activity) {
  Activity headed = activity;
  if (!heading_.empty()) headed.what = heading_ + ": " + activity.what;
  console_.show(headed);
  if (since_progress_.seconds() < seconds_between_saves) return;
  const std::string count = activity.total == 0 ? "" : fmt::format(" {}/{}", activity.done, activity.total);
  save_progress(masked(activity.what) + count);
}

void RunRecorder::set_heading(const std::string& task) {
  heading_ = summary_.progress.task = task;
  save_progress("");
}

void RunRecorder::set_heading(const RangeLeft& left, const std::string& task) {
  summary_.progress.left = left;
  set_heading(task);
  const std::string time = left.seconds ? fmt::format(" (about {})", format_duration(*left.seconds)) : "";
  heading_ = fmt::format("{} left{}, {}",
                         counted(left.steps, summary_.builder.empty() ? "release" : "commit"), time, task);
}

// Until the run has begun, the store holds the result of its last invocation.
void RunRecorder::save_progress(const std::string& activity) {
  summary_.progress.activity = activity;
  since_progress_ = {};
  if (has_begun_) save();
}

void RunRecorder::say_once(const std::string& line) {
  if (said_.emplace(summary_.progress.recipe, line).second) say(line);
}

void RunRecorder::note(const std::string& text) {
  if (has(summary_.notes, text)) return;
  summary_.notes.push_back(text);
  say(text);
}

void RunRecorder::record(const ProbeRecord& probe) {
  store_.save_probe(run_, probe);
  save();
}

void RunRecorder::announce(const ProbeRecord& probe) {
  record(probe);
  std::string line = fmt::format("  {:<12}  {:<13}  {}", short_id(probe.revision), name_of(probe.verdict),
                                 shorten(probe.subject, 72));
  if (has(std::array{Origin::remembered, Origin::stored, Origin::marked, Origin::imported, Origin::build_dir,
                     Origin::archive},
          probe.origin))
    line += fmt::format("  ({})", name_of(probe.origin));
  if (!probe.carried.empty())
    line += fmt::format("  (with {} carried)", counted(probe.carried.size(), "change"));
  if (tells_verdicts) say(line);
  // A broken stretch has the same error at every revision.
  if (probe.build_failure && !probe.build_failure->command.empty() &&
      errors_shown_.insert(probe.detail).second) {
    if (!tells_verdicts) say(fmt::format("  The build of {} ended with:", short_id(probe.revision)));
    const std::string text = failed_build_text(*probe.build_failure);
    for (const auto part : lines_of(text)) say(fmt::format("      {}", part));
  } else if (tells_verdicts && !is_decisive(probe.verdict)) {
    say("      " + probe.detail);
  }
  if (!probe.not_run.empty()) note("Steps that lack their device did not run, and do not count as passed.");
}

void RunRecorder::save() {
  summary_.cost.seconds = watch_.seconds();
  summary_.cost.cpu_seconds = children_cpu_seconds() - cpu_seconds_before_;
  summary_.overhead.peak_memory = own_peak_memory();
  store_.save_summary(run_, summary_);
}

double RunRecorder::own_seconds() const { return watch_.seconds() - children_wall_seconds() - one_time_; }

void RunRecorder::once(double& field, const std::function<void()>& work) {
  const Stopwatch watch;
  const double own_before = own_seconds();
  work();
  field += watch.seconds();
  one_time_ += own_seconds() - own_before;
}

void RunRecorder::close_gap() {
  const double own = own_seconds();
  double& longest = summary_.overhead.longest_gap_seconds;
  if (own_seconds_at_last_test_) longest = std::max(longest, own - *own_seconds_at_last_test_);
  own_seconds_at_last_test_ = own;
}

}  // namespace bisect
