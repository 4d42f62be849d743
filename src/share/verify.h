// `bisect verify`: a report's findings, tested again here.
#pragma once

#include "src/share/portable.h"

namespace bisect {

struct ReportedFinding {
  Request request;  // between the finding and the revision before it
  Report finding;
  Report failure;
};

// `own` and `sources` hold what the user has typed: this machine's repository, toolchains and build options.
// Throws UsageError.
std::vector<ReportedFinding> claims_in(const Report& report, const Request& own,
                                       const RequestSources& sources, const Home& home);

// All that testing it would run, for the user to agree to.
std::string describe_claim(const ReportedFinding& claim);

// Why the run does not bear the claim out, or "".
std::string objection_to(const ReportedFinding& claim, const RunRecord& run);

// Those of the findings inside one that name a commit. They are verified with it.
std::vector<const Report*> named_inside(const Report& finding);

}  // namespace bisect
