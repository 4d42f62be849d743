#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bisect/base/files.h"

namespace bisect {

// The programs of one revision, ready to run.
struct Toolchain {
  std::string revision;

  // Toolchains with equal fingerprints behave alike, and so share their outcomes.
  std::string fingerprint;

  std::map<std::string, fs::path> tools;
  std::vector<fs::path> search_path;  // goes in front of PATH

  // Tools that the recipe needs from this toolchain and that it lacks. The system's must not stand in.
  std::set<std::string> missing;

  // The project's other programs, which were not built. The system's must not stand in for these either.
  std::set<std::string> left_out;

  std::string partner;              // as in Built
  fs::path checkout;                // empty unless the revision is checked out
  bool runs_in_checkout = false;    // the checkout itself is what is tested
  std::shared_ptr<FileLock> lease;  // keeps the store from evicting it
  fs::path root;                    // holds what was built; empty for an installed release
  fs::path reports;  // of a partial one; what its programs write there must outlast the sandbox
};

// "/home/me/build/bin/llc-16" -> "llc".
std::string bare_tool_name(const std::string& word);

enum class ToolFamily { none, llvm, gcc };

// The project that a program comes with, by its name. Tools that only look at output, such as FileCheck, are
// of none, because any release's will do.
ToolFamily family_of(const std::string& word);

// The tool that people mean by their own name for it, such as `clang-trunk` or `clangtk`; "" if it is none.
std::string undecorated_tool_name(const std::string& word);

// Whether it is a build or a release of that project, so that the project's other tools must be its own too.
bool is_of_family(const Toolchain& toolchain, ToolFamily family);

// As a prefix such as /usr or an environment of Conda has. Those are not what is tested.
bool has_everyday_programs(const Toolchain& toolchain);

// The toolchain's name for the program that a user calls `word`, if `names` has one.
std::optional<std::string> match_tool(const std::string& word, const std::set<std::string>& names);

}  // namespace bisect
