#include "bisect/model/toolchain.h"

#include <re2/re2.h>

namespace bisect {

std::string bare_tool_name(const std::string& word) {
  static const RE2 version_suffix(R"(-\d+(\.\d+)*$)");
  std::string name = fs::path(word).filename();
  RE2::Replace(&name, version_suffix, "");
  return name;
}

std::optional<std::string> match_tool(const std::string& word, const std::set<std::string>& names) {
  for (const std::string& name : {fs::path(word).filename().string(), bare_tool_name(word)}) {
    if (names.contains(name)) return name;
  }
  return std::nullopt;
}

}  // namespace bisect
