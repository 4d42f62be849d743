// Shell text, as far as RUN: lines and pasted commands use it.
#pragma once

#include "recipes/spec.h"

namespace bisect {

// Understands quotes, `|`, `&&`, redirections, `NAME=value`, `env` and lit's `not`. A line that needs
// more than that becomes one step that runs a real shell. Throws UsageError.
std::vector<Step> parse_shell_line(const std::string& line);

// The same for lines that share a shell, as a test's do, so that a `cd` or a variable lasts.
std::vector<Step> parse_lines_of_one_shell(const Words& lines);

// A command that a shell has already split. Quoted operators such as '|' still make a pipeline.
std::vector<Step> parse_words(const Words& words);

// The validator reads the last step's standard output, if that is where its product goes.
void add_validator(CellSpec& cell, std::vector<Step> validator);

// Each simple command of a script, on a best-effort basis; to see which tools and files it names.
std::vector<Words> commands_in(const std::string& script);

}  // namespace bisect
