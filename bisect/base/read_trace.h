// Which files some programs looked at, whether or not they found them.
//
// No list of what a build may read is ever complete, so the programs themselves are asked: a preloaded
// library notes the paths that they give to the C library, and the libraries that they are made of. Of a
// statically linked program only its start is seen.
#pragma once

#include <set>

#include "bisect/base/process.h"

namespace bisect {

struct Access {
  enum class Kind : char {
    read = 'r',
    looked_for = 's',
    listed = 'l',
    written = 'w',
    refused = 'd',  // a write, for want of permission
    started = 'x',
    escaped = 'e',  // a program that was started without the hooks
  };
  Kind kind;
  std::string path;         // absolute, and otherwise as the program spelt it
  bool is_by_tool = false;  // see `marking_tools`
};

class ReadTrace {
 public:
  // It adds to what is already in `folder`. The library is kept in `libraries`.
  ReadTrace(fs::path folder, const fs::path& libraries);

  // For the programs to be traced. It also has a sandbox keep what is written to the folder.
  [[nodiscard]] const Environment& environment() const { return environment_; }

  // The paths are absolute, and that of a folder whose entries were listed ends in a slash. Files that the
  // programs wrote themselves are left out. Nothing if no program could be traced.
  [[nodiscard]] std::optional<std::set<std::string>> paths() const;

  // More variables, by which the accesses of these programs, of those in these folders, and of all that they
  // start are marked.
  static Environment marking_tools(const std::vector<fs::path>& places);

  [[nodiscard]] std::vector<Access> accesses() const;

 private:
  fs::path folder_;
  Environment environment_;
};

}  // namespace bisect
