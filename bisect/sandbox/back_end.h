// The ways of confining a process. Each kind of system gets the first that it offers.
#pragma once

#include "bisect/base/files.h"

namespace bisect {

// All paths are canonical.
struct Walls {
  fs::path folder;                    // may be empty
  std::vector<fs::path> thrown_away;  // it includes the folder
  std::vector<fs::path> kept;
  fs::path changes;  // lies in a kept folder, and takes what is written to the others
};

struct BackEnd {
  std::string name;  // as BISECT_SANDBOX has it
  std::string description;
  std::string refusal;  // a regular expression for the error of a write that it refuses
  bool (*is_available)() = nullptr;

  // Confines the calling process, which has one thread. Returns whether the folder can be written to under
  // its own path; if not, the work gets a copy. Throws MachineError.
  bool (*confine)(const Walls& walls) = nullptr;

  bool misses_attributes = false;  // it lets a file's times, mode and owner be changed
  bool protects = true;
};

// Each exists only on its own system.
BackEnd overlay_back_end();
BackEnd landlock_back_end();
BackEnd seatbelt_back_end();

// Throws UsageError if BISECT_SANDBOX names one that this machine does not offer.
const BackEnd& chosen_back_end();

}  // namespace bisect
