// What a run's report says, and in which order.
#pragma once

#include "src/report/document.h"

namespace bisect {

// The blamed author reads it from the top: the commit, what fails, how sure we are, whether a revert cures
// it, and how to see it. Only an error comes before that.
Document report_document(const Report& report, const Room& room);

// Its first sections: the findings, or why there are none.
Document answer_sections(const Report& report, const Room& room);

// Its last: the notes, the range and the cost.
Section run_section(const Report& report);

// Shell lines that enter a new work tree of the reader's clone, at $rev.
Words work_tree_lines();

// All that a finding's sections need beside the finding itself. The defaults suit a finding in the run's own
// repository.
struct FindingContext {
  const Report& report;  // for the recipes, the probes and the build
  Room room;
  std::string project_url = text_of(report, "project_url");  // of the repository that has the commits
  std::string anchor_prefix;
  std::string dependency;              // the name of that repository, unless it is the run's own
  bool is_turned = false;              // the pin has gone back past the commit, or has dropped it
  Words checkout = work_tree_lines();  // they enter the folder in which the build starts

  [[nodiscard]] Phrase commit(const std::string& revision) const {
    return commit_phrase(project_url, revision);
  }
};

// `candidates` is a finding's list of them.
std::string finding_anchor(const Report& candidates);

// The finding, and those inside it that have candidates, each with its context.
std::vector<std::pair<const Report*, FindingContext>> shown_findings(const Report& finding,
                                                                     const Report& report, const Room& room);

Section finding_section(const Report& finding, const FindingContext& context);

// One for each of the finding's recipes.
Document reproduce_sections(const Report& finding, const FindingContext& context);

// For a recipe without a finding. Nothing if no revision is known to fail.
std::optional<Section> reproduce_failure(const Report& recipe, const FindingContext& context);

bool is_finding_of(const Report& finding, const Report& recipe);

// ", for NAME" if the report has several recipes.
Line which_recipe(const Report& report, const Report& recipe);

Phrase commit_in(const Report& report, const std::string& revision);

// Empty for null.
Line effect_line(const Report& effect);

void add_failure_facts(Facts& facts, const Report& recipe);

// What lies below a finding or a recipe: the file, the pass, the reduced input and the like.
void add_explained_facts(Facts& facts, const Report& holder);

// The one file and command of a finding or a recipe, if it has them.
std::optional<Section> reproducer_section(const Report& holder, const Room& room);

Section probe_section(const Report& report, const Report& recipe, const Room& room);

// It is what `bisect check` gives.
bool is_only_verdicts(const Report& report);

// In columns: the revision, its verdict and the reason.
std::string verdict_table(const Report& report);

// For a run that is going on, was stopped, or ended in an error.
Section unfinished_section(const Report& report, const Room& room);

// "7 commits left of 63", or else what the run was doing; "" for a run that has finished.
std::string progress_words(const Report& report);

// And not commits. Nothing is built then.
bool searches_releases(const Report& report);

bool is_live(const Report& report);

// A message of several lines holds a compiler's error, or a command.
Block message_block(const std::string& message, const Room& room);

}  // namespace bisect
