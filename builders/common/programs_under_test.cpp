#include "builders/common/programs_under_test.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bisect/base/text.h"

namespace bisect {

std::set<std::string> project_programs(const BuildSite& site,
                                       const std::map<std::string, fs::path>& provided) {
  const fs::path list = site.notes / "programs";
  const Words known = split(is_file(list) ? read_file(list) : "", '\n');
  std::set<std::string> names(known.begin(), known.end());
  for (const auto& [name, path] : provided) names.insert(name);
  write_if_changed(list, fmt::format("{}", fmt::join(names, "\n")));
  return names;
}

std::set<std::string> missing_programs(const BuildSite& site, const std::map<std::string, fs::path>& provided,
                                       const std::set<std::string>& wanted) {
  const std::set<std::string> names = project_programs(site, provided);
  std::set<std::string> missing;
  for (const auto& program : wanted) {
    if (const auto name = match_tool(program, names); name && !provided.contains(*name))
      missing.insert(*name);
  }
  return missing;
}

}  // namespace bisect
