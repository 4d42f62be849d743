// Gives the files that a draft's steps name their text.
#pragma once

#include "recipes/draft/draft.h"
#include "recipes/draft/sources.h"

namespace bisect {

// `files` are those that the report shows under their names. What it does not show is marked as missing.
void add_inputs(Draft& draft, std::vector<ShownSource> sources,
                const std::map<std::string, std::string>& files);

}  // namespace bisect
