// A program that meets a full disk need not say so: it may fail in silence, or succeed with half a file. So
// the disk itself is looked at while programs run, and nothing is believed that happened while it was all but
// full.
#pragma once

#include "bisect/base/error.h"
#include "bisect/base/files.h"

namespace bisect {

class DiskFull : public MachineError {
 public:
  using MachineError::MachineError;
};

// Throws DiskFull if a disk that holds one of the folders is all but out of space or of files.
void require_room(const std::vector<fs::path>& folders);

}  // namespace bisect
