// `--metric`: the commits at which a number changes.
#pragma once

#include "src/driver/bench.h"

namespace bisect {

struct MetricQuestion {
  std::string metric;
  double least_effect = 0;  // a share of the value; zero for the default
};

// Fills in the record's findings, outcome and message.
void investigate_metric(Bench& bench, const Revision& good, const Revision& bad,
                        const MetricQuestion& question);

}  // namespace bisect
