// Which steps can run on this machine, and how one is sent to another.
#pragma once

#include "recipes/spec.h"

namespace bisect {

const Words& device_names();

// BISECT_DEVICES, a list, overrides what is detected.
bool has_device(const std::string& device);

// A step runs if its device is here, or if the user has a command that reaches one.
inline bool can_run(const Step& step, const RecipeSpec& spec) {
  return step.device.empty() || (!spec.run_via.empty() && step.place != Place::beside_device) ||
         has_device(step.device);
}

inline bool is_sent_away(const Step& step, const RecipeSpec& spec) {
  return !step.device.empty() && !spec.run_via.empty() && step.place == Place::sent;
}

// Makes the command go through `via`, such as `ssh mac`. That gets one more word, shell text which unpacks
// the command's folder from standard input and runs the step in it. `archive` is written for this.
void send_through(const Words& via, const Step& step, const fs::path& archive, Command& command);

// Throws MachineError if the step never started over there.
void check_arrival(const Words& via, ProcessResult& result);

}  // namespace bisect
