// What is kept about a run. A report is made from this and nothing else.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "bisect/model/builder.h"
#include "bisect/model/outcome.h"
#include "bisect/model/verdict.h"
#include "bisect/search/problem.h"

namespace bisect {

enum class RunOutcome { found, ambiguous, not_reproduced, checked, interrupted, error };

constexpr auto names_of(RunOutcome /*tag*/) {
  return std::array{"found", "ambiguous", "not-reproduced", "checked", "interrupted", "error"};
}

// What building a source tree gave: a toolchain's fingerprint, or an error.
struct BuildRecord {
  std::string fingerprint;
  std::optional<Unbuildable> failure;
  std::string partner;  // as in Built
  bool is_from_users_build = false;
  bool is_partial = false;
  bool is_from_nothing = false;  // as in Supply; it is not stored, because the machine may change
};

// The whole error, where the log is, and how to repeat the build, on lines of their own.
std::string failed_build_text(const Unbuildable& failure);

// What one side of a proof did.
struct SideRuns {
  std::string revision;
  std::optional<Unbuildable> unbuildable;
  std::vector<Outcome> runs;
  std::string fingerprint;
  std::string partner;  // as in Built
};

// Where a verdict came from.
enum class Origin {
  built,
  stored,
  installed,
  prebuilt,
  checked_out,
  remembered,
  marked,
  imported,
  fleet,
  build_dir,
  archive
};

constexpr auto names_of(Origin /*tag*/) {
  return std::array{"built",  "stored",   "installed", "prebuilt",  "checked-out", "remembered",
                    "marked", "imported", "fleet",     "build-dir", "archive"};
}

// A verdict that the user gave.
struct Mark {
  Verdict verdict = Verdict::good;
  bool is_imported = false;  // from a git log; it stands only until the revision is tested
};

struct CellRecord {
  std::string name;
  Verdict verdict = Verdict::good;
  std::string detail;
};

struct ProbeRecord {
  size_t recipe = 0;
  std::string revision;
  std::string subject;
  Verdict verdict = Verdict::good;
  std::string detail;
  Origin origin = Origin::built;
  Profile profile = Profile::none;
  double seconds = 0;             // of the test
  std::vector<CellRecord> cells;  // of a matrix
  size_t runs = 0;
  size_t failures = 0;  // runs that showed the failure
  std::vector<std::string> carried;
  std::vector<std::string> not_run;
  std::optional<double> value;  // of the metric
  size_t clean_runs = 0;        // made for a proof
  std::optional<Unbuildable> build_failure;
};

// Commits that were moved onto a built revision, and what came of it.
struct TransplantRecord {
  std::string base;
  bool undoes = true;
  std::vector<std::string> commits;
  Experiment::Result result = Experiment::Result::failed;
};

// Revisions that cannot be judged, for one reason.
struct ObstacleRecord {
  Verdict verdict = Verdict::untestable;
  std::string detail;
  std::string first;  // from the good side
  std::string last;
};

// The commit that altered trees point to.
struct LeadRecord {
  std::string revision;
  std::string subject;
  std::vector<std::string> carried;
};

struct PassRecord {
  std::string name;
  std::string unit;   // the function, loop or module that it ran on
  size_t number = 0;  // for -opt-bisect-limit; zero for a pass that cannot be skipped
  bool verified = false;
  std::string command;
  std::string note;
  std::string file;    // that was being compiled, or linked
  std::string target;  // in a compile for a host and devices, which of them
};

// The fewest compiles and links that must be the bad toolchain's.
struct IsolationRecord {
  std::vector<std::string> files;
  std::vector<std::string> links;
  size_t among = 0;  // files that the test compiles
  std::string function;
};

// One command and one file, which need nothing of the user's.
struct ReproducerRecord {
  std::vector<std::string> command;
  std::string input;
  std::string content;
  bool fails = false;  // by itself; wrong code takes the user's test to show
};

// What the sanitizers have found in the user's program. It is empty if they have found nothing.
struct UndefinedBehaviour {
  std::string what;
  std::string where;
};

struct ReductionRecord {
  std::string input;
  std::string content;
  size_t original_bytes = 0;
  std::string reducer;
  std::string good;  // the revision that passes on it
};

struct Explained {
  std::optional<PassRecord> pass;
  std::optional<ReductionRecord> reduced;
  std::optional<std::string> output_diff;
  std::optional<IsolationRecord> isolated;
  std::optional<ReproducerRecord> reproducer;
  std::optional<bool> exposed;  // the good side fails on the reproducer too
  std::optional<UndefinedBehaviour> undefined_behaviour;
};

// How a finding's two sides behave in another profile.
struct Confirmation {
  Profile profile = Profile::release;
  bool holds = false;
  CellRecord before;  // the names are those of the revisions
  CellRecord after;
  std::optional<Effect> effect;
};

// An earlier change in the same direction, which was taken back before the end of the range.
struct SupersededRecord {
  std::string revision;
  std::string previous;
  std::string subject;
  std::string reverted_by;
};

// A pin that a commit moves.
struct PinRecord {
  std::string repository;  // the dependency's clone; "" if none is known
  std::string project_url;
  std::string file;
  std::string good;
  std::string bad;
  std::int64_t run = 0;  // of the search between them
};

struct FindingRecord {
  Finding finding;
  std::optional<Revision> commit;

  // Of undoing a cause, or applying a fix, at the bad end. Nothing where it was not tried.
  std::optional<bool> moves_cleanly;
  std::optional<bool> cures;

  std::int64_t age_rank = 0;  // among the findings of all the run's recipes; the oldest is lowest

  std::vector<ObstacleRecord> obstacles;
  std::optional<LeadRecord> lead;
  std::vector<std::string> releases;
  std::string reverts;  // these three name other findings
  std::string relands;
  std::string reverted_by;
  std::optional<Effect> effect;
  Explained explained;
  std::optional<Profile> profile;         // that it was found in; release 0.1.0 kept one for the whole run
  std::vector<std::string> instructions;  // for a build in that profile
  std::optional<Confirmation> confirmation;
  std::vector<SupersededRecord> superseded;  // oldest first
  bool was_hidden = false;                   // it shows only with the last of those taken out
  bool steps_are_verified = false;           // of a change that came in two
  bool good_side_rejects_input = false;
  Remedies remedies;                  // that both sides were built with
  bool is_lead = false;               // only a transplant points to it
  std::vector<std::string> subjects;  // of the candidates, if it names no single one

  // For a commit that moves a pin, one finding in the dependency. That has the `pin`, and has no candidates
  // if none was found.
  std::vector<FindingRecord> inside;
  std::optional<PinRecord> pin;

  // The one revision between its two ends fails in another way.
  [[nodiscard]] bool came_in_two_steps() const {
    return finding.candidates.size() == 2 && obstacles.size() == 1 &&
           obstacles[0].verdict == Verdict::other_failure && obstacles[0].first == finding.candidates[0];
  }
};

struct SuspectRecord {
  std::string revision;
  std::string subject;
  double chance = 0;
  std::vector<std::string> reasons;
};

// What --dry-run expects.
struct PlanRecord {
  size_t commits = 0;
  std::string next;
  double probes = 0;
  double transplants = 0;
  std::optional<double> seconds;
  std::optional<double> least_seconds;
  std::optional<double> most_seconds;
  std::vector<SuspectRecord> suspects;
};

// A compiler whose built-in LLVM gave way to the toolchains' own.
struct FrontEndRecord {
  std::string release;
  std::string ir;        // unoptimised
  std::string left_out;  // why there is none
};

struct RecipeRecord {
  std::string name;
  std::string reproducer;
  std::string script;  // as it read when it ran; "" for none, or a large one
  RunOutcome outcome = RunOutcome::interrupted;
  std::string message;  // why nothing was found
  std::optional<Failure> failure;
  std::optional<FailureRates> flaky;
  std::vector<FindingRecord> findings;
  std::optional<FindingRecord> lead;  // of the search that is under way
  std::vector<TransplantRecord> transplants;
  std::optional<PlanRecord> plan;
  std::string metric;
  std::optional<Effect> effect;                  // from the good end to the bad end
  Explained explained;                           // at the bad end
  std::map<std::string, Failure> reference;      // by cell
  std::optional<Failure> good_diagnostic;        // as in Criteria
  size_t commits = 0;                            // on the first route that was searched
  std::map<std::string, size_t> positions;       // of the probes on it
  std::map<std::string, std::string> variables;  // as the recipe gives them
  std::optional<FrontEndRecord> front_end;
};

struct Cost {
  size_t builds = 0;
  size_t transplants = 0;
  size_t compiled = 0;
  size_t cached = 0;
  size_t tests = 0;
  double seconds = 0;
  double build_seconds = 0;
  double test_seconds = 0;
  double cpu_seconds = 0;     // of compilers, tests and other programs
  size_t partial_builds = 0;  // among the builds
};

Cost operator+(const Cost& a, const Cost& b);

// bisect's own share of the last invocation.
struct Overhead {
  double first_checkout_seconds = 0;
  double survey_seconds = 0;        // reading the history and the build graph, once
  double longest_plan_seconds = 0;  // choosing one probe
  double longest_gap_seconds = 0;   // all own work from one test to the next, the two above aside
  std::uintmax_t peak_memory = 0;
};

// The part of a route that is still in question.
struct RangeLeft {
  size_t steps = 0;
  size_t all_steps = 0;
  std::string good;  // "" until a good revision has been seen
  std::string bad;
  std::optional<double> seconds;  // that the rest is likely to take
};

// Where a run stands while it goes on, and so where it stopped.
struct Progress {
  size_t recipe = 0;
  std::optional<RangeLeft> left;
  std::string task;      // such as "test 1a2b3c4d5e6f"
  std::string activity;  // within a long task, such as "building 126/984"
};

struct RunSummary {
  std::string version;                           // of the bisect that last worked on it
  RunOutcome outcome = RunOutcome::interrupted;  // until it has ended, which a killed run never does
  std::string message;
  std::string repository;
  std::string project_url;
  std::string good;
  std::string bad;
  std::string merge_base;
  std::string builder;
  std::optional<Profile> profile;
  Remedies remedies;  // that the search built with; a finding has its own
  std::vector<std::string> instructions;
  std::map<std::string, std::vector<std::string>> installed;  // by release, the folders of its programs
  std::string compiler;
  std::string host;
  std::string layer;       // the other one of a stack
  std::string setup;       // covers the build and the tests
  bool is_inside = false;  // another run has started it, inside a bump
  std::vector<std::string> notes;
  std::vector<RecipeRecord> recipes;
  Cost cost;          // of the last invocation
  Cost earlier_cost;  // of all before it
  Overhead overhead;
  Progress progress;
};

struct RunRecord {
  std::int64_t id = 0;
  std::int64_t started = 0;
  std::int64_t updated = 0;
  RunSummary summary;
  std::vector<ProbeRecord> probes;  // in the order made
};

}  // namespace bisect
