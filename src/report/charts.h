// The dashboard's plots, as the templates get them.
#pragma once

#include "src/report/report.h"
#include "src/store/tracking.h"

namespace bisect {

// One for each metric and machine; the one that changed last comes first. `suite` must not be masked yet,
// because a series is looked up by its check's name.
std::vector<Report> plot_views(const Report& suite, const std::vector<TipRow>& tips,
                               const TrackingStore& tracked);

}  // namespace bisect
