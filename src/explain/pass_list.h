// The passes that the jobs of a test run, as -opt-bisect-limit lists them.
#pragma once

#include "src/explain/switched_case.h"

namespace bisect {

// What each invocation is, as in "InstCombinePass on main". Where a job has compiled several modules that
// each count from 1, they follow one another.
Words passes_listed(const std::string& errors);

// The two halves of such an entry.
std::pair<std::string, std::string> pass_and_unit(const std::string& entry);

// That the invocation, counted from 1, works on; "" for a module.
std::string function_of(const Words& passes, size_t number);

struct ListedJob {
  CallRecord call;
  JobRecord job;
  Words passes;
  bool broke_down = false;
  bool counts_once = true;  // otherwise one limit would hold for several modules at once
};

// The jobs that are searched, in the order in which they run.
struct JobList {
  SwitchPlan plan;  // under which they run as they please
  Verdict verdict = Verdict::good;
  std::vector<ListedJob> jobs;

  // The others are never limited.
  void keep_only(const std::function<bool(const ListedJob&)>& is_kept);

  // Those before the job run all their passes, and those after it none that is optional.
  [[nodiscard]] SwitchPlan limited(size_t job, size_t limit) const;
};

// Runs the test under the plan.
JobList list_jobs(const SwitchedCase& test, const SwitchPlan& plan, const std::set<Unit>& units);

// Those in which the compiler itself crashes or hangs, if that is the failure.
JobList jobs_that_break(const SwitchedCase& test);

}  // namespace bisect
