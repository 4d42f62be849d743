// The words for the model's enumerations, the same on the terminal, in the store and in reports.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "bisect/model/outcome.h"
#include "bisect/model/verdict.h"

namespace bisect {

// Each list is in the order of its enumeration.
constexpr auto names_of(Verdict /*tag*/) {
  return std::array{"good", "bad", "other-failure", "untestable", "unbuildable"};
}
constexpr auto names_of(FindingKind /*tag*/) { return std::array{"cause", "fix"}; }
constexpr auto names_of(CellStatus /*tag*/) { return std::array{"passed", "failed", "skipped"}; }
constexpr auto names_of(FailureKind /*tag*/) {
  return std::array{"crash",        "assertion",      "fatal-error",   "verifier",        "sanitizer",
                    "error",        "hang",           "out-of-memory", "too-much-output", "rejected-output",
                    "wrong-output", "rejected-input", "regression",    "warning"};
}

template <typename Enum>
concept Named = requires(Enum value) {
  names_of(value);
};

template <Named Enum>
std::string name_of(Enum value) {
  return names_of(value).at(static_cast<size_t>(value));
}

// What follows "is" in a sentence.
inline std::string in_words(Verdict verdict) {
  return verdict == Verdict::other_failure ? "failing in another way" : name_of(verdict);
}

template <Named Enum>
std::optional<Enum> parse_name(std::string_view name) {
  const auto names = names_of(Enum{});
  for (size_t i = 0; i < names.size(); ++i) {
    if (name == names.at(i)) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace bisect
