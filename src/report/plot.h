#pragma once

#include "src/store/tracking.h"

namespace bisect {

// A figure of the series with its change points. A long series is thinned to its extremes.
std::string plot_html(const Series& series, const std::vector<TipRow>& tips);

}  // namespace bisect
