// The peak memory of one program.
//
// The kernel counts the memory that a process had before `exec`, which would be all of bisect's. So the
// program is started by a fresh, small copy of bisect, which reports for it.
#pragma once

#include "bisect/base/files.h"
#include "bisect/base/text.h"

namespace bisect {

inline constexpr std::string_view memory_meter_word = "--measure-memory";

// A command that behaves as `argv` does, and leaves its peak in bytes in the file.
Words with_memory_meter(const Words& argv, const fs::path& file);

// What that command runs. The arguments are the file and `argv`.
int run_memory_meter(const Words& arguments);

}  // namespace bisect
