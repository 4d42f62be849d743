// A metric's series raises alarms. Only a search with fresh, interleaved samples turns one into a regression,
// so a machine that has become slower blames nobody.
#pragma once

#include "src/track/tip_test.h"

namespace bisect {

// Returns the series with the tip's value added, if there is a new one.
std::optional<Series> note_metric(Tracking& tracking, const CheckConfig& check, const TipResult& result);

void note_metric_findings(SuiteState& state, const MetricAlarm& alarm, const RecipeRecord& recipe,
                          std::int64_t run);

}  // namespace bisect
