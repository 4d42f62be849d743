// Finds the secrets that a text gives away by how they are written.
//
// One is either given to a name that says so, or has a shape of its own. The same rules read commands, logs
// and source. So a value counts only where it is a literal: `token=next();` and `-passes=gvn` are not
// secrets.
#pragma once

#include <string_view>
#include <vector>

namespace bisect {

// Parts of `text`, in no order. They may overlap.
std::vector<std::string_view> spelt_secrets(std::string_view text);

}  // namespace bisect
