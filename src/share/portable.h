// A report that stands alone: it carries what is needed to test its findings again on another machine.
#pragma once

#include "src/report/report.h"
#include "src/run/request.h"
#include "src/store/home.h"
#include "src/store/store.h"

namespace bisect {

// With the recipes, their small inputs, the build configuration and the host; without secrets.
Report shared_report(const Store& store, const RunRecord& run);

// Throws UsageError unless it is a report that this release can read.
Report read_report(const fs::path& file);

// "-" is standard input. Throws UsageError.
Report read_json(const std::string& file);

// The request that one of the report's recipes made a finding with, without its ends and its repository.
// Nothing in it is trusted. Throws UsageError.
Request request_in(const Report& report, const Report& finding, const Report& recipe, const Home& home);

}  // namespace bisect
