// Pull requests as revisions. GitHub is never asked: the history says which commit has merged one.
#pragma once

#include "bisect/history/repository.h"

namespace bisect {

// The commit that "#101", "OWNER/REPO#101" or a pull request's URL means, perhaps followed by "^" or "~2".
// Nothing if the text is none of those. Throws UsageError if the repository has no such commit.
std::optional<std::string> find_pull_request(const Repository& repository, const std::string& text);

}  // namespace bisect
