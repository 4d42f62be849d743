// `bisect recipe new`: a recipe folder from what a bug report has. Nothing in it is run.
#pragma once

#include <optional>

#include "recipes/spec.h"

namespace bisect {

struct Draft {
  std::string description;
  std::vector<Step> steps;
  std::map<std::string, std::string> files;  // the inputs
  std::optional<std::string> expected_output;
  Words doubts;  // what the user should look at
};

// All throw UsageError.
Draft draft_from_command(const Words& command);
Draft draft_from_crash_script(const fs::path& script);
Draft draft_from_issue(const fs::path& markdown);

// The folder must not hold anything yet.
void write_draft(const Draft& draft, const std::string& validate, const fs::path& folder);

// Takes the reporter's folders out of the draft's steps. Returns the inputs that they then name.
Words remove_reporters_paths(Draft& draft);

}  // namespace bisect
