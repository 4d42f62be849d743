// A probe for another machine.
//
// A run on a fleet is the ordinary search, started afresh for each round. Its prober knows only what has come
// back, and where it would build or test it throws NeedsProbes. So order, repeats and losses cannot matter.
#pragma once

#include "src/driver/home.h"
#include "src/driver/request.h"
#include "src/store/errands.h"
#include "src/store/store.h"

namespace bisect {

class Lab;
struct NeedsProbes;

struct Errand {
  std::int64_t run = 0;
  std::string id;
  std::string subject;
  Request request;     // one recipe, and the revision as its bad end
  std::string script;  // the text of the recipe's script
  double time_limit = 0;
  size_t runs = 1;  // at most; it stops early if they are slow

  // Covers what must be the same on every machine.
  [[nodiscard]] std::string setup() const;

  [[nodiscard]] std::string to_bytes() const;
  static Errand from_bytes(const std::string& bytes);
};

// All but the revision.
Errand errand_for(const Request& request, const RecipeSpec& recipe, const std::string& profile);

// Notes in the store that they have been asked for.
std::vector<Errand> issue_errands(Lab& lab, size_t recipe, NeedsProbes needed);

// Where this machine has what the coordinator had elsewhere; "" for the same place.
struct ErrandPlaces {
  std::string repository;
  std::string layer;
};

ErrandResult carry_out_errand(const Errand& errand, const ErrandPlaces& places, const Home& home,
                              Store& store, Log& console);

// False for a repeat. Throws UsageError for a result that does not belong to the run.
bool record_result(Store& store, const ErrandResult& result);

// Gives the recipe a script with this text, in the cache.
void restore_script(RecipeSpec& recipe, const std::string& text, const Home& home);

}  // namespace bisect
