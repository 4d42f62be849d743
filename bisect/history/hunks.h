// Where a text changed, and which functions that touches.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace bisect {

// Lines count from 1. An empty side starts at the line before which the other side's lines would stand.
struct Hunk {
  size_t old_start = 0;
  size_t old_count = 0;
  size_t new_start = 0;
  size_t new_count = 0;
};

std::vector<Hunk> hunks_between(const std::string& before, const std::string& after);

// `after`, with the lines of `before` in place of these hunks. They must be in order.
std::string undo_hunks(const std::string& before, const std::string& after, const std::vector<Hunk>& hunks);

// "" if they are equal.
std::string unified_diff(const std::string& before, const std::string& after, const std::string& name);

struct EditedFunctions {
  std::set<std::string> names;  // with the first parameter's type: "Class::visit(Call" or "function("
  bool and_more = false;        // some edited code lies outside any function that could be named
};

// For C and C++ that is indented as usual.
EditedFunctions functions_edited(const std::string& before, const std::string& after);

}  // namespace bisect
