// Judging what steps print: beside what the recipe expects, or beside what the two ends print.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>

#include "bisect/base/hash.h"
#include "bisect/base/process.h"
#include "bisect/model/outcome.h"

namespace bisect {

// Ignores line ends, blanks at the ends of lines, and empty lines at the end. It holds no more of `actual` in
// memory than it needs to tell a line from the expected one.
std::optional<Failure> compare_output(const std::string& expected, std::istream& actual);

// What a cell's steps print on standard output, and their statuses.
//
// Which output is right is not known when a cell runs. So each becomes a failure whose signature is its
// digest. The bad end's is then sought like any other failure, and the good end's is accepted as good.
class Transcript {
 public:
  // `printed` is the file that has all of the output, or empty if the output went elsewhere.
  void add(const ProcessResult& result, const fs::path& printed);

  [[nodiscard]] Failure as_failure() const;

 private:
  Hasher digest_;
  std::string text_;
  int status_ = 0;  // the last that is not zero
};

}  // namespace bisect
