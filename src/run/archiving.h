// Puts the toolchains of revisions into an archive.
#pragma once

#include <random>

#include "src/run/run_context.h"

namespace bisect {

struct ArchiveTarget {
  fs::path folder;
  bool gets_build_commands = false;
  std::string batch = std::to_string(std::random_device()());
};

// Builds it unless the archive has it whole, and tells the user. False if it cannot be built. Throws
// UsageError for a toolchain that works only where it was built.
bool add_to_archive(RunContext& run, const Revision& revision, const ArchiveTarget& target);

// From the request's good end to its bad end, both included. Returns how many could not be built.
size_t add_range_to_archive(const Request& request, size_t every, const ArchiveTarget& target,
                            const Home& home, Log& log);

}  // namespace bisect
