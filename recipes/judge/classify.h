// From how a program ended, and what it printed, to a failure with a signature.
#pragma once

#include <optional>

#include "bisect/model/outcome.h"
#include "recipes/spec.h"

namespace bisect {

// Raise when the same output would be classified differently, so that stored outcomes, and those of a fleet's
// older workers, are not used.
inline constexpr const char* classifier_version = "8";

// Call before reading anything into an exit status, 125 included. Ninja reports on standard output.
void throw_if_machine_failed(const std::string& program, const ProcessResult& result);

// The same for a failure after a shell has reported SIGKILL, which is how the kernel frees memory.
void throw_if_a_part_was_killed(const std::string& program, const ProcessResult& result);

// The program that Clang's driver failed to find, or "".
std::string program_not_found(const ProcessResult& result);

// Both streams, as they are judged.
std::string printed_by(const ProcessResult& result);

// Whether the step got through its input, whatever came of it. `failure` is what classify_step said.
bool has_finished(const ProcessResult& result, const std::optional<Failure>& failure);

// Nothing if the step did what was expected of it. Throws MachineError if the machine made it fail.
std::optional<Failure> classify_step(const Step& step, const ProcessResult& result);

// A script's exit status is its verdict, so all its failures but a runaway are the same failure.
Failure classify_script(const ProcessResult& result);

// For an outcome that was seen under a longer limit than today's, which its hangs have outlasted too.
void restate_hangs(Outcome& outcome, double time_limit);

Failure wrong_output(const std::string& summary);

}  // namespace bisect
