// The symbols that a partial program names and lacks.
//
// Each stands for a piece of memory that faults. Taking its address is harmless, and any use of it ends the
// program with a report of which it was. The definitions are weak and are linked last, so a file that joins
// the program takes over its own. That lets the list last from one revision to the next.
#pragma once

#include <optional>
#include <set>

#include "bisect/base/files.h"
#include "bisect/base/text.h"

namespace bisect {

// What a project does for every pass when it starts, though few of them will run.
struct Registrations {
  std::string pattern;  // of their symbols; those that are missing do nothing

  // The symbol of a method that finds a registered thing by its address, which is its one argument. Asking it
  // for a hole counts as reaching that hole.
  std::string lookup;
};

class HoleList {
 public:
  // The list and the assembly are kept in files that begin with `stem`. The program appends to `report`.
  HoleList(fs::path stem, fs::path report, Registrations registrations);

  // False if it was there already.
  bool add(const std::string& symbol) { return symbols_.insert(symbol).second; }

  // Leaves the assembly alone unless it has changed.
  void save() const;

  // Those that runs of the program have reached since the last call. The list must be as it was linked.
  [[nodiscard]] std::set<std::string> take_reached() const;

 private:
  // Those that fault, in the order of their addresses, each with its size.
  [[nodiscard]] std::vector<std::pair<std::string, size_t>> layout(Words& skipped) const;

  fs::path stem_;
  fs::path report_;
  Registrations registrations_;
  std::set<std::string> symbols_;
};

// Whether this machine has what holes need.
bool can_make_holes();

// The code that makes the holes fault, and what it is compiled and linked with.
const std::string& holes_runtime();
Words runtime_compile_flags(const Registrations& registrations);
Words runtime_link_flags(const Registrations& registrations);

}  // namespace bisect
