// Which headers a source file includes, found by reading the text, before anything is compiled.
//
// Includes under a condition are left out, so the answer is a subset of the truth. It only chooses
// what to precompile, and for which files.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "bisect/base/files.h"
#include "bisect/base/text.h"

namespace bisect {

class IncludeScanner {
 public:
  struct File {
    std::string path;   // absolute, or "<vector>" for a standard header
    double weight = 0;  // bytes of code
    std::vector<size_t> includes;

    // A header that needs or leaks its includer's macros, or a source that sets macros for its headers.
    bool macro_sensitive = false;
  };

  // The number of the file; reads it and all that it includes if they are new.
  size_t scan(const std::string& path, const Words& include_folders);

  [[nodiscard]] const File& file(size_t number) const { return files_[number]; }
  [[nodiscard]] size_t size() const { return files_.size(); }

  // What the file includes, directly or not; a header comes before those that it brings in.
  [[nodiscard]] std::vector<size_t> closure(size_t number) const;

 private:
  [[nodiscard]] bool may_heed(size_t header, const Words& macros) const;

  std::vector<File> files_;
  std::unordered_map<std::string, size_t> numbers_;
};

}  // namespace bisect
