// What the functions that recognise failures are made of.
#pragma once

#include <re2/re2.h>

#include "bisect/base/text.h"
#include "bisect/model/outcome.h"
#include "recipes/judge/wording.h"

namespace bisect {

// Output need not be UTF-8, and `^` and `$` mean a line's ends.
class Pattern : public RE2 {
 public:
  explicit Pattern(const std::string& pattern) : RE2("(?m)" + pattern, RE2::Latin1) {}
};

inline Failure with_message(FailureKind kind, const std::string& summary, const std::string& message) {
  return {
      .kind = kind, .summary = std::string(trim(summary)), .signature = {.message = stable_text(message)}};
}

}  // namespace bisect
