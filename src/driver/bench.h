#pragma once

#include "src/driver/prober.h"
#include "src/driver/request.h"
#include "src/driver/workshop.h"

namespace bisect {

// What a search for one recipe works with.
struct Bench {
  Timeline& timeline;
  Workshop* workshop;  // the timeline again if it is one of commits, else null
  Prober& prober;
  Journal& journal;
  RecipeRecord& record;
  Strategy strategy = Strategy::plan;
  size_t fleet_size = 1;

  // What installed releases suggest about commits: their hashes, and whether they should be good.
  std::map<std::string, bool> should_be_good;
};

}  // namespace bisect
