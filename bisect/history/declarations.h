// What an edit to a C or C++ header means for the files that include it.
#pragma once

#include <optional>
#include <set>
#include <string>

namespace bisect {

// The names of functions.
struct DeclarationChange {
  std::set<std::string> added;
  std::set<std::string> altered;    // each was declared before too, in another way
  std::set<std::string> rewritten;  // inline functions of which only the body differs
};

// Nothing if a file that is compiled with the old text may be wrong beside one that is compiled with the new,
// as when a class gains a field.
std::optional<DeclarationChange> declarations_changed(const std::string& before, const std::string& after);

// The linker keeps any one copy of an inline function. So that a file's own version of these counts, they are
// made to be inlined always.
std::string with_forced_inlining(std::string text, const std::set<std::string>& functions);

// The macro that keeps a header from being read twice, or "".
std::string include_guard(const std::string& text);

}  // namespace bisect
