// From an outcome to a verdict. The ends define the verdicts.
//
// Only the failure seen at the bad end is "bad". If that is a crash or a hang, a revision is "good" once the
// step that fails there gets to its end, whatever a later check says, or ends in the good end's own error.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "bisect/model/outcome.h"
#include "bisect/model/verdict.h"

namespace bisect {

bool same_failure(const Failure& a, const Failure& b);

// The failure being looked for, by matrix cell. Cells that do not fail at the bad end have no say.
using Reference = std::map<std::string, Failure>;

struct Criteria {
  Reference reference;

  // Either of these takes the place of the reference's signatures.
  std::string pattern;  // a regular expression for the failure's output
  bool any_failure = false;

  // What the good end does in place of passing: an ordinary error, tests that fail anyway, or an output.
  std::optional<Failure> good_diagnostic;
};

// Whether both are diagnostics for one line of the source, so that neither can hide the other.
bool is_about_same_line(const Failure& failure, const Failure& sought);

// Whether it may stand as `good_diagnostic`.
bool could_be_good(const Failure& failure, const Failure& sought);

// The cell's own, or else a warning that the pattern asks for.
std::optional<Failure> failure_in(const Cell& cell, const Criteria& criteria);

// Empty if the outcome shows no failure that could be the bug.
Reference reference_from(const Outcome& bad_end, const Criteria& criteria = {});

struct Judgement {
  Verdict verdict = Verdict::good;
  std::string detail;  // the failure's summary, or why it cannot be tested
};

// With an empty reference, any failure is another failure.
Judgement judge(const Outcome& outcome, const Criteria& criteria);

// The same for one cell.
Judgement judge(const Cell& cell, const Criteria& criteria);

}  // namespace bisect
