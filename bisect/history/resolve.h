// Revisions as people type and paste them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bisect/history/repository.h"

namespace bisect {

// The full hash. Throws UsageError, naming what was tried.
std::string resolve_revision(const Repository& repository, const std::string& typed);

// The tip of main, or failing that of what is checked out.
std::string main_line(const Repository& repository);

// Its latest commit by that time, or else its first.
Revision main_line_at(const Repository& repository, std::int64_t time);

// Whether it has the version line of Apple's Clang, whose numbers are not LLVM's.
bool is_apples_version(const std::string& text);

// {15, 0, 7} from "15.0.7", "llvmorg-15.0.7", "llvm-15" or a `clang --version` line of a release. Throws
// UsageError for Apple's.
std::optional<std::vector<int>> parse_version(const std::string& typed);

// The newest release tag that starts with these numbers.
std::optional<std::string> find_release(const Repository& repository, const std::vector<int>& version);

}  // namespace bisect
