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

std::string undecorated_tool_name(const std::string& word) {
  static const RE2 decorated(
      R"((?:\S*[/\\])?x?(\S+?)(?:tk|[-_.]?(?:tk|trunk|tot|main|master|git|new|dev|head|latest|snapshot|mp|r?\d[\w.]*)|-[0-9a-f]{6,})*(?:\.exe)?)");
  std::string name;
  if (!RE2::FullMatch(word, decorated, &name)) return "";
  // llvm-lto2 and ld64.lld have digits of their own, and x86_64-linux-gnu-gcc its x. Older releases have no
  // `flang`, only `flang-new`.
  const std::string bare = bare_tool_name(word);
  if (bare.starts_with("x86") || bare.starts_with("llvm-") || bare == "flang-new") name = bare;
  // A native GCC answers to its target's name too.
  RE2::Replace(&name, R"(^x86_64-(\w+-)?linux-gnu-(gcc|g\+\+).*)", "\\2");
  return family_of(name) == ToolFamily::none ? "" : name;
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
  for (const std::string& name :
       {fs::path(word).filename().string(), bare_tool_name(word), undecorated_tool_name(word)}) {
    if (names.contains(name)) return name;
  }
  return std::nullopt;
}

}  // namespace bisect
