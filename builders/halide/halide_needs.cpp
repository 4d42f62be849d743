#include "builders/halide/halide_needs.h"

#include <fmt/format.h>
#include <re2/re2.h>

namespace bisect {
namespace {

// Halide's own way to say that there is no limit.
constexpr int any_later_llvm = 99;

}  // namespace

HalideNeeds HalideNeeds::and_those_of(const HalideNeeds& other) const {
  HalideNeeds both{std::min(own_major, other.own_major), std::max(oldest_llvm, other.oldest_llvm),
                   std::min(newest_llvm, other.newest_llvm), back_ends};
  both.back_ends.insert(other.back_ends.begin(), other.back_ends.end());
  return both;
}

std::string HalideNeeds::llvm_range() const {
  return newest_llvm >= any_later_llvm ? fmt::format("LLVM {} or later", oldest_llvm)
                                       : fmt::format("LLVM {} to {}", oldest_llvm, newest_llvm);
}

HalideNeeds halide_needs_at(const Repository& repository, const Revision& revision) {
  const auto text_of = [&](const char* path) {
    std::string text = repository.read(revision.tree, path).value_or("");
    RE2::GlobalReplace(&text, RE2(R"(#( .*)?\n)", RE2::Latin1), "\n");
    return text;
  };
  const std::string top = text_of("CMakeLists.txt");
  HalideNeeds needs{.newest_llvm = any_later_llvm};
  RE2::PartialMatch(top, R"(project\(\s*Halide\s+VERSION\s+(\d+))", &needs.own_major);
  if (std::string call; RE2::PartialMatch(top, R"(find_package\(\s*Halide_LLVM\s([^)]*)\))", &call)) {
    RE2::PartialMatch(call, R"(^\s*(\d+))", &needs.oldest_llvm);
    RE2::PartialMatch(call, R"(\.\.\.(\d+))", &needs.newest_llvm);
    std::string required;
    RE2::PartialMatch(call.substr(0, call.find("OPTIONAL_COMPONENTS")), R"(\bCOMPONENTS\s([\w\s]*))",
                      &required);
    for (const auto& name : shell_split(required)) needs.back_ends.insert(name);
  } else {
    needs.only_warns_of_newer_llvm = true;
    const std::string checks = text_of("dependencies/llvm/CMakeLists.txt");
    RE2::PartialMatch(checks, R"(\(LLVM_PACKAGE_VERSION VERSION_LESS (\d+))", &needs.oldest_llvm);
    RE2::PartialMatch(checks, R"(\(LLVM_PACKAGE_VERSION VERSION_GREATER (\d+))", &needs.newest_llvm);
  }
  // The source has a limit of its own, and the two have not always agreed.
  int in_source = 0;
  RE2::PartialMatch(text_of("src/LLVM_Headers.h"), R"(#if LLVM_VERSION >= (\d+)\d\s)", &in_source);
  needs.oldest_llvm = std::max(needs.oldest_llvm, in_source);
  return needs;
}

}  // namespace bisect
