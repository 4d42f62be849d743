// What an edit to a C or C++ header means for the files that include it.
#pragma once

#include <optional>
#include <set>
#include <string>

namespace bisect {

// The names of functions.
struct DeclarationChange {
  std::set<std::string> added;
  std::set<std::string> altered;  // each was declared before too, in another way
};

// Nothing if a file that is compiled with the old text may be wrong beside one that is compiled with the new,
// as when a class gains a field or an inline function changes.
std::optional<DeclarationChange> declarations_changed(const std::string& before, const std::string& after);

// The macro that keeps a header from being read twice, or "".
std::string include_guard(const std::string& text);

}  // namespace bisect
