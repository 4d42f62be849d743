// What ends a search early. These are thrown where they are noticed, and caught by the one loop that starts a
// search, in src/run/recipe_search.cpp. They are no errors, so they are no std::exception.
#pragma once

#include "src/probe/prober.h"

namespace bisect {

// The evidence has changed under conclusions that were drawn from it.
struct StartAgain {};

// Something that the search went by is not true.
struct Contradiction {
  std::string what;            // a sentence
  bool may_be_memory = false;  // it may have come from an earlier invocation
  bool binaries_agree = false;
  bool is_about_partial_build = false;
};

// The user has asked for no more than a lead, and the record has one.
struct HasLead {};

// Drops what earlier invocations have seen. If that cannot be the cause, or is gone already, it drops every
// incremental build, and the search goes on with sides only.
void trust_less(const Contradiction& contradiction, Prober& prober, RunRecorder& recorder);

}  // namespace bisect
