// `bisect recipe new`: a recipe folder from what a bug report shows. Nothing in it is run.
//
// Sentences are not read, because a wrong guess at their meaning gives a recipe that looks right and is not.
// What a report leaves to its sentences is marked in the recipe instead.
#pragma once

#include "recipes/spec.h"

namespace bisect {

struct Draft {
  std::string description;
  std::vector<Step> steps;
  std::map<std::string, std::string> files;  // the inputs
  bool compares_output = false;
  Words missing;  // inputs that the steps need, and the report does not show
  Words doubts;   // what else the user should look at
};

// All throw UsageError.
Draft draft_from_command(const Words& command, const fs::path& standard_input);
Draft draft_from_crash_script(const fs::path& script);
Draft draft_from_issue(const fs::path& markdown);

// The folder must not hold anything yet.
void write_draft(const Draft& draft, const std::string& validate, const fs::path& folder);

// Takes the reporter's folders out of the draft's steps. Returns the inputs that they then name.
Words remove_reporters_paths(Draft& draft);

// Takes out the options that only make LLVM print, and that only its builds with assertions know.
void remove_debug_options(Draft& draft);

}  // namespace bisect
