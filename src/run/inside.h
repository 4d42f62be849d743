// Goes on from a commit that moves a pin to the dependency's commit that is behind the change.
//
// The search inside is an ordinary run in the dependency, each of whose probes is the project with the pin
// moved. It has its own proof, and may come to a bump in turn.
#pragma once

#include "src/run/run_context.h"

namespace bisect {

// Carries a request out as a run of its own.
using InnerRun = std::function<void(const Request&, std::int64_t run, Invocation)>;

// Gives each finding in the recorder that moves a pin its `inside`. The run's own context must be gone, so
// that its workspace is free.
void follow_pins(const Request& request, const Invocation& invocation, const Home& home,
                 RunRecorder& recorder, const InnerRun& carry_out);

// Whether the run had its answer and was stopped while it followed a pin, with the same `setup` as now.
bool was_following_pins(const RunSummary& before, const Request& request, const std::string& setup);

}  // namespace bisect
