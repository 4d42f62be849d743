#include "bisect/model/toolchain.h"

#include <re2/re2.h>

#include "bisect/base/text.h"

namespace bisect {

std::string bare_tool_name(const std::string& word) {
  static const RE2 version_suffix(R"(-\d+(\.\d+)*$)");
  std::string name = fs::path(word).filename();
  RE2::Replace(&name, version_suffix, "");
  return name;
}

ToolFamily family_of(const std::string& word) {
  static const RE2 llvm(
      R"(llc|opt|lli|lld|lld-link|ld(64)?\.lld|wasm-ld|dsymutil|bugpoint|obj2yaml|yaml2obj|c-index-test|)"
      R"((clang|flang)(\+\+|d|-[\w-]+)?|(llvm|mlir)-[\w-]+)");
  static const RE2 helper("llvm-(symbolizer|addr2line|config|lit|spirv)");
  static const RE2 gcc(
      R"((\w+-)*(gcc|g\+\+|gfortran|gccgo|gdc|cpp|gcov(-tool|-dump)?|gcc-(ar|nm|ranlib)|lto-dump))");
  const std::string name = bare_tool_name(word);
  if (RE2::FullMatch(name, llvm) && !RE2::FullMatch(name, helper)) return ToolFamily::llvm;
  return RE2::FullMatch(name, gcc) ? ToolFamily::gcc : ToolFamily::none;
}

bool is_of_family(const Toolchain& toolchain, ToolFamily family) {
  if (family == ToolFamily::none) return false;
  // A project that is built over LLVM may name its own tools in LLVM's manner.
  static const Words core = split(
      "llc opt lli llvm-as llvm-mc clang clang++ clang-format clang-tidy flang lld ld.lld mlir-opt gcc g++ "
      "gfortran",
      ' ');
  return std::any_of(core.begin(), core.end(), [&](const std::string& name) {
    return toolchain.tools.contains(name) && family_of(name) == family;
  });
}

bool has_everyday_programs(const Toolchain& toolchain) {
  return toolchain.tools.contains("sh") || toolchain.tools.contains("python3");
}

std::optional<std::string> match_tool(const std::string& word, const std::set<std::string>& names) {
  for (const std::string& name : {fs::path(word).filename().string(), bare_tool_name(word)}) {
    if (names.contains(name)) return name;
  }
  return std::nullopt;
}

}  // namespace bisect
