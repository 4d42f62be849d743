// From a bracket on a route to what the report says about it.
#pragma once

#include "bisect/search/problem.h"
#include "src/driver/bench.h"

namespace bisect {

// The candidates, and nothing about how they were tested.
Finding finding_in(const Route& route, const Bracket& bracket);

// For a bracket of one step. Where its two sides were not built as they are, the finding is no longer
// verified; where they were not built alike, it is only a lead.
void weigh_alterations(Prober& prober, const Route& route, const Bracket& bracket, FindingRecord& record);

// Also says what stood in the way, and takes back `verified` where a mark or an altered tree is relied on.
FindingRecord finding_from(Bench& bench, const Route& route, const Bracket& bracket);

// So that a report can draw the search. Only the first route counts.
void note_positions(Bench& bench, const Route& route);

// For a finding that names a commit: who wrote it, and which releases have it.
void describe_commit(const Bench& bench, FindingRecord& record);

// Notes which findings revert or reland which.
void link_reverts(std::vector<FindingRecord>& findings);

RunOutcome outcome_of(const std::vector<FindingRecord>& findings);

}  // namespace bisect
