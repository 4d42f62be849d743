// What is kept about a tracked suite.
//
// The state is one record, so that showing it costs the same however long the history is. A pass stores it
// together with the tip's row and its metrics, all or nothing.
#pragma once

#include "src/store/database.h"
#include "src/store/records.h"

namespace bisect {

enum class Health { passing, failing, flaky, unwatched, regressed };  // the last is for a metric
constexpr auto names_of(Health /*tag*/) {
  return std::array{"passing", "failing", "flaky", "unwatched", "regressed"};
}

struct CellWatch {
  std::string last_ran;
  std::string last_pass;
  std::string last_partial_pass;   // as far as it could run
  std::string reason;              // why it is unwatched; "" if it is watched
  std::int64_t last_ran_time = 0;  // zero if it is not known
};

// The commit of a dependency that is behind a bump.
struct InnerCommit {
  std::string repository;
  std::string project_url;
  std::string revision;
  std::string subject;
  std::string author;
};

// Where a regression starts or ends.
struct Boundary {
  std::string revision;  // "" if it is not known
  std::string subject;
  std::string author;
  Words candidates;
  std::int64_t run = 0;
  std::string message;              // why it is not known
  std::int64_t time = 0;            // of the commit
  std::vector<InnerCommit> inside;  // from the outermost in
};

// A step of a metric that a search has found, for the better or the worse.
struct FoundStep {
  std::string series;
  std::string machine;
  std::string from;  // the tips between which it was searched for
  std::string to;
  Boundary commit;
  Effect effect;
};

inline constexpr const char* check_was_removed = "it has left the configuration";

struct CheckState {
  std::string name;
  Health health = Health::unwatched;
  std::string detail;
  std::string tested_with;  // the recipe's key and the build, when it last ran
  std::string tested_at;
  std::map<std::string, CellWatch> cells;
  std::string metric;
  bool higher_is_better = false;
  std::optional<double> value;
  std::string issue;
  bool expected = false;
  std::vector<FoundStep> steps;
};

struct RegressionEvent {
  std::string what;  // "opened", "fixed", "reopened", "closed" by hand, or "rewritten" by a force-push
  std::string revision;
  std::string tip;  // at which it was noticed
};

// A time that a regression was open before it came back.
struct Episode {
  Boundary cause;
  Boundary fix;
  std::string first_bad;  // as in a Regression
  std::string fixed_at;
};

struct Regression {
  std::int64_t id = 0;
  std::string check;
  bool is_open = true;
  std::string summary;
  std::map<std::string, Failure> reference;
  std::string good;  // the search for the cause starts here
  std::string first_bad;
  std::string last_bad;
  std::string fixed_at;  // a tip
  Boundary cause;
  Boundary fix;
  bool cause_is_due = false;  // a search is still owed
  bool fix_is_due = false;
  std::optional<Effect> effect;
  std::string machine;
  std::vector<RegressionEvent> events;
  std::vector<Episode> earlier;  // oldest first
  std::int64_t opened_time = 0;  // of the pass that noticed it; zero if it is not known
  std::int64_t closed_time = 0;
  bool is_closed_by_hand = false;

  void close(const std::string& tip, std::int64_t time);

  // What `earlier` becomes when it comes back.
  [[nodiscard]] std::vector<Episode> all_episodes() const;
};

// A stretch in which a metric moved, and that is still to be searched.
struct MetricAlarm {
  std::string check;
  std::string machine;
  std::string from;
  std::string to;
  bool seems_better = false;
};

struct SuiteState {
  std::string name;
  std::string project_url;
  std::string branch;
  std::string tip;
  std::string tip_subject;
  std::int64_t tips = 0;
  std::int64_t updated = 0;
  std::vector<CheckState> checks;  // only ever added to, because the rows go by position
  std::vector<Regression> regressions;
  std::vector<MetricAlarm> alarms;
  std::int64_t last_regression = 0;
  std::map<std::int64_t, std::string> kept;  // the toolchains of tips, by number
  Words notes;                               // of the latest pass
  std::optional<Unbuildable> tip_failure;
  std::string last_built;  // the latest tip that did build
};

struct TipRow {
  std::int64_t number = 0;
  std::string revision;
  std::string subject;
  std::int64_t time = 0;
  std::string healths;  // by check: the first letter of its health, but 'k' for flaky
};

char health_letter(Health health);

// In place of a health, at a tip where the suite did not have the check.
inline constexpr char not_a_check = 'n';

// Another metric under the same check is another series.
inline std::string series_name(const std::string& check, const std::string& metric) {
  return check + ": " + metric;
}

struct Series {
  std::string name;
  std::string machine;
  std::vector<std::int64_t> tips;
  std::vector<double> values;
  std::vector<size_t> changes;  // the first points of new levels
  std::vector<double> samples;  // of which the latest value is the median
};

// What users and posts add to a regression. It is apart from the state, which a pass holds for hours.
struct Annotation {
  std::string issue;
  std::optional<bool> expected;
  std::string posted;  // a hash of what the issue was last told
};

class TrackingStore {
 public:
  explicit TrackingStore(const Database& database) : database_(database) {}

  // Most recently tracked first.
  [[nodiscard]] Words suites() const;
  [[nodiscard]] std::optional<SuiteState> state(const std::string& suite) const;
  void save(const SuiteState& state, const std::optional<TipRow>& tip = {},
            const std::vector<Series>& series = {});

  // Oldest first.
  [[nodiscard]] std::vector<TipRow> tips(const std::string& suite) const;
  [[nodiscard]] std::optional<TipRow> tip(const std::string& suite, std::int64_t number) const;

  [[nodiscard]] Series series(const std::string& suite, const std::string& name,
                              const std::string& machine) const;
  [[nodiscard]] Words machines(const std::string& suite, const std::string& name) const;

  [[nodiscard]] std::map<std::int64_t, Annotation> annotations(const std::string& suite) const;
  [[nodiscard]] Annotation annotation(const std::string& suite, std::int64_t regression) const;
  void annotate(const std::string& suite, std::int64_t regression,
                const std::function<void(Annotation&)>& change);

 private:
  const Database& database_;
};

}  // namespace bisect
