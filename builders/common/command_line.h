// One command of a recipe with the recipe's input files, for working out what it needs built.
#pragma once

#include "bisect/base/text.h"

namespace bisect {

// Every argument of a question is a regular expression.
class CommandLine {
 public:
  // `inputs` are the files' contents, and must outlive it.
  CommandLine(const Words& arguments, const Words& inputs);

  // It matches whole arguments.
  [[nodiscard]] bool has_flag(const std::string& pattern) const;
  [[nodiscard]] bool mentions(const std::string& pattern) const;

  // From `FLAG=a,b` or `FLAG a,b`, each time that it is given.
  [[nodiscard]] Words values_of(const std::string& flag) const;

  [[nodiscard]] bool has_inputs() const { return !inputs_.empty(); }
  [[nodiscard]] bool an_input_has(const std::string& pattern) const;

 private:
  std::string line_;  // each argument stands between blanks
  const Words& inputs_;
};

}  // namespace bisect
