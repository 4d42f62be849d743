// From what is known about each commit to how suspect it is.
#pragma once

#include <string>
#include <vector>

namespace bisect {

enum class Relevance {
  none,      // it changes nothing that the build reads
  nearby,    // nothing known, but files beside those that it does
  possible,  // build configuration, or files that the known graph has no word on
  certain,
};

struct Clues {
  Relevance relevance = Relevance::possible;
  bool moves_pin = false;
  bool changes_tests = false;
  bool says_nfc = false;
  bool undone_on_route = false;   // another step on the route reverts it, or it reverts one
  bool reverted_later = false;    // beyond the bad end
  bool in_back_end = false;       // the one that the recipe uses
  bool against_releases = false;  // an installed release points to another part of the route
  std::string trace_file;         // one that it changes and that the failure names
  std::string trace_function;
  size_t trace_depth = 0;  // of that function, with the innermost at zero
  std::string pass;        // the failing pass, if it changes that

  // A word that it shares with the reproducer or the failure, and how much that adds to its weight of 1.
  std::string shared_word;
  double gain_from_word = 0;

  // Likewise, an instruction or another name that the failure turns on, and that its changes have.
  std::string named_code;
  double gain_from_name = 0;

  // Of the functions that it edits. Zero and zero when there is no coverage for them.
  int functions_run = 0;
  int functions_idle = 0;
  bool edits_beyond_functions = false;
};

// By step, given the clues by step; element 0 of both is for the good end. The result sums to one.
std::vector<double> prior_from(const std::vector<Clues>& clues, double chance_good_end_is_not);

// The steps that may change the tools.
std::vector<size_t> likeliest_first(const std::vector<Clues>& clues);

// For the user: why the step is suspect.
std::vector<std::string> reasons_from(const Clues& clues);

}  // namespace bisect
