// The dashboard's charts, as the templates get them.
#pragma once

#include <span>

#include "src/report/report.h"
#include "src/store/tracking.h"

namespace bisect {

// The checks' health over a stretch of tips.
Report grid_view(const std::vector<CheckState>& checks, std::span<const TipRow> tips);

// One for each metric and machine; the one that changed last comes first. `suite` must not be masked yet,
// because a series is looked up by its check's name.
std::vector<Report> plot_views(const Report& suite, const std::vector<TipRow>& tips,
                               const TrackingStore& tracked);

}  // namespace bisect
