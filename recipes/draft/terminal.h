// What a reporter has typed and seen, from a pasted terminal, a script, or commands set in the text.
#pragma once

#include "bisect/base/fences.h"
#include "bisect/model/toolchain.h"
#include "recipes/spec.h"

namespace bisect {

// One command or pipeline.
struct Typed {
  std::vector<Step> steps;
  std::string output;
};

struct Terminal {
  std::vector<Typed> commands;               // those that call a tool, or use what an earlier one has made
  std::map<std::string, std::string> files;  // shown by `cat`, or written by it or by `echo`
};

Terminal read_terminal(const std::vector<Passage>& report);

// Whether the word names a file that a compiler or a linker reads.
bool is_input_name(const std::string& word);

// The files that the steps may write, and those that they may read. Both are without their folders.
std::set<std::string> files_made_by(const std::vector<Step>& steps);
std::set<std::string> files_used_by(const std::vector<Step>& steps);

}  // namespace bisect
