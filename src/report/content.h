// What a run's report says, and in which order.
#pragma once

#include "src/report/document.h"

namespace bisect {

// The blamed author reads it from the top: the commit, what fails, how sure we are, whether a revert cures
// it, and how to see it. Only an error comes before that.
Document report_document(const Report& report, const Room& room);

Section finding_section(const Report& report, const Report& finding, const Room& room);

// The recipe's first cause, or else its first fix; null if it has neither.
const Report* finding_of(const Report& report, const Report& recipe);

bool is_finding_of(const Report& finding, const Report& recipe);

// ", for NAME" if the report has several recipes.
Line which_recipe(const Report& report, const Report& recipe);

Phrase commit_in(const Report& report, const std::string& revision);

// Empty for null.
Line effect_line(const Report& effect);

void add_failure_facts(Facts& facts, const Report& recipe);

// The pass and the reduced input, of a finding or a recipe.
void add_explained_facts(Facts& facts, const Report& holder);

Section probe_section(const Report& report, const Report& recipe, const Room& room);

// It is what `bisect check` gives.
bool is_only_verdicts(const Report& report);

// In columns: the revision, its verdict and the reason.
std::string verdict_table(const Report& report);

// Nothing if no revision is known to fail.
std::optional<Section> reproduce_section(const Report& report, const Report& recipe, const Room& room);

}  // namespace bisect
