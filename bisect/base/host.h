// What this machine has. Everything that differs between Linux and macOS is behind this header.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bisect/base/files.h"

namespace bisect {

// "" when unset.
std::string environment_variable(const std::string& name);

// Each as "NAME=value".
std::vector<std::string> all_variables();

// When the file's content or status last changed, in nanoseconds; zero if there is no such file. No program
// can set this time.
std::int64_t change_time(const fs::path& path);

// "~/x" as a shell would have it.
std::string with_home(const std::string& path);

std::optional<fs::path> find_program(const std::string& name);

// `name` itself, or else the `name-N` on PATH with the highest N.
std::optional<fs::path> find_any_version(const std::string& name);

// Changes when the program is replaced; for cache keys.
std::string program_identity(const fs::path& program);

// A copy with the same time of change, which on macOS shares the original's blocks. False if it cannot be
// read.
bool clone_file(const fs::path& from, const fs::path& to);

std::string host_name();

// "Linux", "Darwin".
std::string host_system();

fs::path own_executable();
// Within a container, its limit.
std::uintmax_t physical_memory();
unsigned usable_cores();

// "x86_64", "aarch64", "arm64".
std::string host_architecture();

// Executables are ELF files, made by a linker that takes GNU options.
bool host_uses_elf();

// Why this machine's loader would refuse the program, such as a library that is not here. "" if it would not,
// or where that cannot be asked.
std::string loader_complaint(const fs::path& program);

// Makes the allocator of short-lived, memory-hungry programs ask for huge pages, where it can be told to.
std::vector<std::pair<std::string, std::string>> fast_allocator_environment();

// Nothing once the process has ended.
std::optional<std::uintmax_t> resident_bytes(pid_t process);

// The live processes of a session. This includes those that took a process group of their own.
std::vector<pid_t> session_members(pid_t session);

// Those that were started with it, where the system tells.
std::vector<pid_t> processes_with_variable(const std::string& name);

// Makes this process the parent of whatever its descendants leave behind, where the system can.
void adopt_orphans();
std::vector<pid_t> own_children();

// For a child between fork and exec: be told to stop if the parent is killed.
void stop_with_parent();

// The most memory that this process has had resident.
std::uintmax_t own_peak_memory();

// CPU time of all children that have been waited for.
double children_cpu_seconds();

}  // namespace bisect
