// One invocation's account of a run: it tells the user and the store about everything as it happens.
#pragma once

#include <functional>

#include "bisect/base/clock.h"
#include "bisect/base/log.h"
#include "src/store/store.h"

namespace bisect {

class RunRecorder : public Log {
 public:
  RunRecorder(Store& store, std::int64_t run, Log& console);

  // Starts the run's account again; what it had learnt is still in the store's builds and outcomes.
  void begin();

  // In place of that: goes on from the account of the last invocation, with its findings and its probes.
  void take_up(RunSummary before);

  [[nodiscard]] bool has_begun() const { return has_begun_; }

  [[nodiscard]] Store& store() const { return store_; }
  [[nodiscard]] std::int64_t run() const { return run_; }
  [[nodiscard]] RunSummary& summary() { return summary_; }

  void say(const std::string& line) override { console_.say(line); }
  void show(const Activity& activity) override;

  // The heading stands before each activity, and says what it is for. `list` and `report` show it too.
  void set_heading(const std::string& task);

  // The same, after how much of the range is left.
  void set_heading(const RangeLeft& left, const std::string& task);

  // For what a search would repeat each time that it starts again. Each recipe may say it once.
  void say_once(const std::string& line);

  // Says it, and keeps it for the report. A note is made only once.
  void note(const std::string& text);

  void record(const ProbeRecord& probe);

  // Records it, and tells the user.
  void announce(const ProbeRecord& probe);

  void save();

  // It hears of each new lead, once that is in the store.
  std::function<void()> on_lead;

  // False where the answer is itself the list of the verdicts.
  bool tells_verdicts = true;

  [[nodiscard]] double seconds_so_far() const { return watch_.seconds(); }

  // Call after each test, to measure bisect's own work since the last.
  void close_gap();

  // Work that is done once in a run. Its time goes to `field`, and not into a gap.
  void once(double& field, const std::function<void()>& work);

 private:
  [[nodiscard]] double own_seconds() const;
  void save_progress(const std::string& activity);

  Store& store_;
  std::int64_t run_;
  Log& console_;
  RunSummary summary_;
  Stopwatch watch_;
  Stopwatch since_progress_;
  std::string heading_;
  std::set<std::string> errors_shown_;
  std::set<std::pair<size_t, std::string>> said_;
  bool has_begun_ = false;
  double cpu_seconds_before_;  // of other runs in this process
  double one_time_ = 0;
  std::optional<double> own_seconds_at_last_test_;
};

}  // namespace bisect
