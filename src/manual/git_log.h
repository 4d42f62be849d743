// `git bisect log`, in and out.
#pragma once

#include "bisect/history/repository.h"
#include "src/store/records.h"

namespace bisect {

// In the log's order; a skip is untestable. Throws UsageError, naming the line.
std::vector<std::pair<std::string, Verdict>> read_git_log(const Repository& repository, const fs::path& file);

// For `git bisect replay`. Throws UsageError if git could not follow the run.
std::string write_git_log(const Repository& repository, const RunRecord& run);

// What the user typed for revisions: each is one, or a range A..B.
Words resolve_revisions(const Repository& repository, const Words& typed);

}  // namespace bisect
