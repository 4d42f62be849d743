// The first pass invocation that brings the failure about, by -opt-bisect-limit.
//
// Each job of each compile and link counts its invocations from 1, so the search has two rounds: for the job,
// and then within it. Skipping passes can only blame one that does harm. Where the good toolchain too fails
// without them, or a metric is judged, the two toolchains are compared at equal limits instead.
#pragma once

#include "src/explain/pass_list.h"

namespace bisect {

struct FoundPass {
  PassRecord record;
  std::string function;
  std::optional<ListedJob> job;  // of the bad toolchain, if one is at fault
  SwitchPlan plan;               // under which that job fails
};

// For a compiler that breaks down in these jobs.
FoundPass find_pass_of_crash(const SwitchedCase& test, const JobList& broken);

// For any other failure. The units get the bad toolchain, and the others what the plan says. Throws
// CannotExplain.
FoundPass find_pass(const SwitchedCase& test, const SwitchPlan& plan, const std::set<Unit>& units);

}  // namespace bisect
