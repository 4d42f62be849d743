#include "builders/common/submodule_use.h"

#include "bisect/base/host.h"

namespace bisect {
namespace {

// Unlike fs::weakly_canonical, it follows a link that leads to nothing, as one into an empty submodule does.
class RealPaths {
 public:
  fs::path of(const fs::path& path) {
    if (!path.has_relative_path()) return path;
    // A loop of links ends at this entry.
    const auto [known, is_new] = known_.emplace(path.string(), path);
    if (!is_new) return known->second;
    const fs::path folder = of(path.parent_path());
    const fs::path name = path.filename();
    if (name.empty() || name == ".") return known->second = folder;
    if (name == "..") return known->second = folder.parent_path();
    std::error_code is_no_link;
    const fs::path target = fs::read_symlink(folder / name, is_no_link);
    return known->second = is_no_link ? folder / name : of(folder / target);
  }

 private:
  std::map<std::string, fs::path> known_;
};

}  // namespace

Environment variables_for_watching(const ReadTrace& trace) {
  Environment variables = trace.environment();
  if (const auto git = find_program("git"); git && !variables.empty())
    variables.merge(ReadTrace::marking_tools({*git}));
  return variables;
}

std::optional<std::vector<Submodule>> looked_into(const std::vector<Submodule>& left_out,
                                                  const ReadTrace& trace) {
  const std::vector<Access> accesses = trace.accesses();
  if (accesses.empty()) return std::nullopt;
  RealPaths real;
  std::set<std::string> entered;  // folders that were opened, or in which something was sought
  for (const auto& [kind, spelling, is_by_git] : accesses) {
    if (is_by_git) continue;
    if (kind == Access::Kind::escaped) return std::nullopt;
    fs::path path = real.of(spelling);
    if (kind == Access::Kind::looked_for) path = path.parent_path();
    while (entered.insert(path.string()).second) path = path.parent_path();
  }
  std::vector<Submodule> found = left_out;
  std::erase_if(found, [&](const Submodule& one) { return !entered.contains(real.of(one.folder).string()); });
  return found;
}

}  // namespace bisect
