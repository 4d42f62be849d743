// The source files and functions that a failure points to.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "bisect/base/text.h"
#include "bisect/model/outcome.h"

namespace bisect {

class FailureHints {
 public:
  explicit FailureHints(const std::optional<Failure>& failure);

  // The output names the file, or one of the innermost frames is a method of the class that it is named
  // after.
  [[nodiscard]] bool points_to_file(const std::string& path) const;

  // How many of the functions that the failure names lie further in. Nothing if it is not among them.
  // `name` is "Class::method" or "function".
  [[nodiscard]] std::optional<size_t> depth_of_function(const std::string& name) const;

  // The function is on the stack, and so is the one that called it.
  [[nodiscard]] bool shows_caller_of(const std::string& name) const;

  [[nodiscard]] bool names_functions() const { return !functions_.empty(); }

  [[nodiscard]] bool is_failing_pass(const std::string& path) const;

 private:
  std::set<std::string> paths_;  // as printed: whole, or just the end
  std::set<std::string> classes_;
  Words functions_;
  Words pass_words_;
};

}  // namespace bisect
