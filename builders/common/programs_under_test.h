// Which of a recipe's programs belong to the project.
//
// A program that any revision has provided is the project's. Where another revision lacks it, that revision
// is untestable; a program of the same name on PATH must not stand in. The list is kept on disk, because a
// resumed run does not build the bad end again.
#pragma once

#include "bisect/base/text.h"
#include "bisect/model/builder.h"

namespace bisect {

// A program that a test was seen to miss joins the recipe's commands in this form. Another revision may lack
// it, and not miss it.
inline Words helper_command(const std::string& name) { return {name, "--is-a-helper"}; }
inline bool is_helper_command(const Words& command) {
  return !command.empty() && command == helper_command(command[0]);
}

// Adds the names that this revision provides, and returns all that have been seen.
std::set<std::string> project_programs(const BuildSite& site,
                                       const std::map<std::string, fs::path>& provided);

// Those of `wanted` that are the project's, and that this revision does not provide.
std::set<std::string> missing_programs(const BuildSite& site, const std::map<std::string, fs::path>& provided,
                                       const std::set<std::string>& wanted);

}  // namespace bisect
