// For bisect as a stand-in: it runs a program with its own streams and in its own session, so that whoever
// started it sees and controls that program, and then ends as the program did.
#pragma once

#include "bisect/base/process.h"

namespace bisect {

struct AttachedRun {
  int status = 0;  // as `wait` gives it
  std::uintmax_t peak_memory = 0;

  [[nodiscard]] bool ok() const { return status == 0; }
};

// With a file, standard error goes there. A program that cannot be started exits with 127.
AttachedRun run_attached(const Words& argv, const fs::path& errors = {});

// The exit status. If a signal ended the run, it ends this process too.
int end_like(const AttachedRun& run);

// Writes a script that runs bisect with these words, and then with the script's own arguments.
void write_stand_in(const fs::path& script, const Words& words);

}  // namespace bisect
