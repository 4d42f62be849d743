// One invocation of `bisect run`, `check` or `resume`, from the request to the stored result.
#pragma once

#include "bisect/base/log.h"
#include "src/driver/errand.h"

namespace bisect {

struct Invocation {
  bool dry_run = false;
  bool fresh = false;  // test again what earlier runs have tested
  size_t fleet_size = 1;
};

// Whatever it throws, the store holds the run as far as it got. On a fleet, it returns what is needed next.
std::vector<Errand> carry_out_run(const Request& request, std::int64_t run, const Invocation& invocation,
                                  const Home& home, Store& store, Log& console);

}  // namespace bisect
