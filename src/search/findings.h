// From a bracket on a route to what the report says about it. Only a proof calls a finding verified.
#pragma once

#include "bisect/history/revision_line.h"
#include "src/probe/prober.h"

namespace bisect {

enum class Find { implied, cause, fix, both, all };
constexpr auto names_of(Find /*tag*/) { return std::array{"implied", "cause", "fix", "both", "all"}; }

inline Verdict old_behaviour(FindingKind kind) {
  return kind == FindingKind::cause ? Verdict::good : Verdict::bad;
}
inline Verdict new_behaviour(FindingKind kind) {
  return kind == FindingKind::cause ? Verdict::bad : Verdict::good;
}

// The candidates, and nothing about how they were tested.
Finding finding_in(const Route& route, const Bracket& bracket);

RangeLeft range_left(const Route& route, const Bracket& bracket);

// For a bracket of one step. Where its two sides were not built alike, the commit is only a lead.
void weigh_alterations(Prober& prober, const Route& route, const Bracket& bracket, FindingRecord& record);

// Both of those, with what stood in the way and how sure the runs have made it.
FindingRecord finding_from(Prober& prober, const Route& route, const Bracket& bracket);

// The positions let a report draw the search. Only the first route counts.
void note_positions(Prober& prober, const Route& route, RecipeRecord& record);

// For a finding that names a commit: who wrote it, and which releases have it.
void describe_commit(const RevisionLine& line, FindingRecord& record);

// Adds to the message that looking outward has come to this revision, and found no change.
void note_nothing_beyond(const Revision& farthest, FindingKind kind, const RevisionLine& line,
                         RecipeRecord& record);

// Whether the record has a finding with the same candidates.
bool is_known(const Finding& finding, const RecipeRecord& record);

// Whether --find names this kind, and none of it has been found yet.
bool is_still_wanted(FindingKind kind, Find find, const RecipeRecord& record);

// Tells the user that the finding does not explain the range's end.
void note_superseded(const SupersededRecord& earlier, FindingKind kind, RunRecorder& recorder);

// Drops the findings of the kind that was not asked for, and sets the outcome from the rest.
void keep_what_was_asked_for(Find find, RecipeRecord& record);

// Orders the findings of all the recipes by age, and links each to those that it reverts or relands.
void rank_findings(const RevisionLine& line, std::vector<RecipeRecord>& recipes);

// They go before the name of the bad revision that is next to an obstacle.
const char* edge_words(Verdict obstacle, FindingKind kind);

}  // namespace bisect
