#include "bisect/base/read_trace.h"

#include "bisect/base/preload.h"

namespace bisect {
namespace {

constexpr std::uintmax_t seen_table_bytes = 8 << 19;  // as in preloaded/reads.cpp

}  // namespace

ReadTrace::ReadTrace(fs::path folder, const fs::path& libraries)
    : folder_(std::move(folder)), environment_(preload("reads.cpp", libraries)) {
  if (environment_.empty()) return;
  environment_["BISECT_READS"] = environment_["BISECT_WRITABLE"] = folder_;
  if (is_file(folder_ / "log")) return;
  write_file(folder_ / "seen", "");
  fs::resize_file(folder_ / "seen", seen_table_bytes);
  write_file(folder_ / "log", "");
}

Environment ReadTrace::marking_tools(const std::vector<fs::path>& places) {
  std::string list;
  for (const auto& place : places) {
    if (!place.empty()) list += place.string() + "\n";
  }
  return {{"BISECT_TOOLS", list}, {"BISECT_IN_TOOL", "0"}};
}

std::vector<Access> ReadTrace::accesses() const {
  std::vector<Access> all;
  for (const auto& entry : split(is_file(folder_ / "log") ? read_file(folder_ / "log") : "", '\0')) {
    all.push_back({static_cast<Access::Kind>(entry[0]), entry.substr(2), entry[1] == '1'});
  }
  return all;
}

std::optional<std::set<std::string>> ReadTrace::paths() const {
  const std::vector<Access> all = accesses();
  if (all.empty()) return std::nullopt;
  std::set<std::string> paths;
  for (const auto& [kind, path, is_by_tool] : all)
    paths.insert(path + (kind == Access::Kind::listed ? "/" : ""));
  for (const auto& [kind, path, is_by_tool] : all) {
    if (kind == Access::Kind::escaped) return std::nullopt;
    if (kind == Access::Kind::written) paths.erase(path);
  }
  return paths;
}

}  // namespace bisect
