// What object files define, and what they need from others.
#pragma once

#include <map>
#include <unordered_set>

#include "bisect/base/files.h"
#include "bisect/base/text.h"

namespace bisect {

struct ObjectSymbols {
  std::unordered_set<std::string> defined;
  Words needed;
  Words needed_per_thread;  // these are not among the others
};

// By object. Their paths are relative to the folder. One that nm cannot read has no symbols.
std::map<std::string, ObjectSymbols> read_symbols(const fs::path& folder, const Words& objects);

// The symbol itself if it is not one of C++.
std::string demangled(const std::string& symbol);

}  // namespace bisect
