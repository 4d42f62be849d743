// The numbers that a run gives: those that are measured, and those that it prints.
#pragma once

#include "bisect/base/process.h"
#include "bisect/model/outcome.h"

namespace bisect {

// Throws UsageError.
void check_metric_name(const std::string& metric);

// Whether the number may depend on how well the compiler itself was optimised.
bool measures_speed(const std::string& metric);

// Adds lines such as `time_ms=1.5`, and unless the step only validates, its times.
void add_step_metrics(Cell& cell, const std::string& metric, const ProcessResult& result, bool is_validator);

// For `size:FILE`.
void add_size_metric(Cell& cell, const std::string& metric, const fs::path& folder);

}  // namespace bisect
