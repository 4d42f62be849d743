// A probe for another machine, and what that machine does with it.
#pragma once

#include "src/run/request.h"
#include "src/store/home.h"
#include "src/store/remote_results.h"

namespace bisect {

struct RemoteProbe {
  std::int64_t run = 0;
  std::string id;
  std::string subject;
  Request request;     // one recipe, and the revision as its bad end
  std::string script;  // the text of the recipe's script
  double time_limit = 0;
  size_t runs = 1;              // at most; it stops early if they are slow
  bool is_clean = false;        // it is built as a side of a proof
  std::optional<Claim> claim;   // for a whole trial, whose first witness is the revision
  bool shares_nothing = false;  // among the sides of that

  // Covers what must be the same on every machine.
  [[nodiscard]] std::string setup() const;

  [[nodiscard]] std::string to_bytes() const;
  static RemoteProbe from_bytes(const std::string& bytes);
};

// Where this machine has what the coordinator had elsewhere; "" for the same place.
struct WorkerPlaces {
  std::string repository;
  std::string layer;
};

RemoteResult carry_out_probe(const RemoteProbe& probe, const WorkerPlaces& places, const Home& home,
                             Store& store, Log& console);

}  // namespace bisect
